"""The pages and their views. Links, the menu and the shell are all derived from this table."""

from typing import Literal, NamedTuple

from pyllm_core.text.translation import N_

Subject = Literal["block", "counts", "model", "pair", "stack", "pretrained", "race", "lesson"]


class Page(NamedTuple):
    """One page. Its script is pages/NAME.py, which has a function named after each of its views."""

    title: str
    icon: str
    views: dict[str, str]
    """Each view's title, by its name in a link. The first is the default."""
    subject: Subject = "block"
    """The kind of thing that the page is about."""
    core: bool = False
    """Whether it is in the menu's first row."""
    controls: Literal["block", "seed", "none"] = "block"
    """Which of the shared controls it has: all those of the block, only the seed and the device, or none."""
    side: str = ""
    """What the labels of the three main controls begin with."""
    runs_block: bool = False
    """Whether every view runs the visitor's block."""
    takes_weights: bool = False
    """Whether it can run a trained model's layer in place of that block."""


PAGES = {
    "home": Page(N_("Home"), "home", {}, core=True, runs_block=True),
    "parameters": Page(
        N_("Parameters"),
        "pie_chart",
        {"pie": N_("Pie and table"), "expansion": N_("Share by expansion"), "width": N_("Gated width")},
        subject="counts",
        core=True,
    ),
    "activations": Page(
        N_("Activations"),
        "show_chart",
        {
            "curves": N_("Curves"),
            "gate": N_("Gate"),
            "neurons": N_("Neurons"),
            "zeros": N_("Zeros and dead units"),
            "linearity": N_("Linearity"),
            "experts": N_("Experts"),
        },
        core=True,
        runs_block=True,
        takes_weights=True,
    ),
    "block": Page(
        N_("Block"),
        "account_tree",
        {
            "stages": N_("Stages"),
            "branches": N_("Branches"),
            "attention": N_("Attention maps"),
            "perturb": N_("Change one token"),
            "time": N_("Time"),
        },
        core=True,
        runs_block=True,
        takes_weights=True,
    ),
    "dropout": Page(
        "Dropout",
        "blur_on",
        {
            "spread": N_("Spread"),
            "variance": N_("By token"),
            "convergence": N_("Running mean"),
            "sweep": N_("Sweep of p"),
            "theory": N_("Theory at one site"),
        },
        core=True,
        runs_block=True,
        takes_weights=True,
    ),
    "lesson": Page(
        N_("Lesson"),
        "school",
        {"steps": N_("Predict, then see"), "claims": N_("Claims to check")},
        subject="lesson",
        controls="none",
    ),
    "sizing": Page(
        N_("Sizing"),
        "straighten",
        {"totals": N_("Parameters"), "flops": "FLOPs", "memory": N_("Memory")},
        subject="model",
    ),
    "compare": Page(
        N_("Compare"),
        "compare_arrows",
        {
            "sizes": N_("Sizes"),
            "signals": N_("Signals and dropout"),
            "time": N_("Time"),
            "variants": N_("All variants"),
        },
        subject="pair",
        side="A: ",
    ),
    "pretrained": Page(
        N_("Pretrained"),
        "psychology",
        {"prediction": N_("Prediction"), "layers": N_("By layer"), "neurons": N_("Neurons"), "edit": N_("Edit")},
        subject="pretrained",
        controls="seed",
    ),
    "train": Page(N_("Train"), "sports_score", {}, subject="race", controls="seed"),
    "depth": Page(N_("Depth"), "layers", {}, subject="stack", runs_block=True),
}

HOME = next(iter(PAGES))
"""The page at the app's root address."""
VIEWS = list(dict.fromkeys(view for page in PAGES.values() for view in page.views))
