"""The pages, and links between them that carry the visitor's state."""

from typing import Literal, NamedTuple

import streamlit as st
from streamlit.navigation.page import Page

from pyllm_ui import session
from pyllm_ui.language import N_, _
from pyllm_ui.state import ViewName

Subject = Literal["block", "counts", "model", "pair", "stack", "pretrained", "race", "lesson"]


class Entry(NamedTuple):
    """A `core` page is in the menu's first row, and a `live` one runs the visitor's block.

    A page that `takes_weights` can run a trained layer instead. One without a `block` has no use for its controls.
    `subject` is the kind of thing that the page is about.
    """

    title: str
    icon: str
    views: dict[ViewName, str]
    core: bool = True
    live: bool = True
    takes_weights: bool = False
    block: bool = True
    subject: Subject = "block"


PAGES = {
    "home": Entry(N_("Home"), "home", {}),
    "parameters": Entry(
        N_("Parameters"),
        "pie_chart",
        {"pie": N_("Pie and table"), "expansion": N_("Share by expansion"), "width": N_("Gated width")},
        live=False,
        subject="counts",
    ),
    "activations": Entry(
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
        takes_weights=True,
    ),
    "block": Entry(
        N_("Block"),
        "account_tree",
        {
            "stages": N_("Stages"),
            "branches": N_("Branches"),
            "attention": N_("Attention maps"),
            "perturb": N_("Change one token"),
            "time": N_("Time"),
        },
        takes_weights=True,
    ),
    "dropout": Entry(
        "Dropout",
        "blur_on",
        {
            "spread": N_("Spread"),
            "variance": N_("By token"),
            "convergence": N_("Running mean"),
            "sweep": N_("Sweep of p"),
            "theory": N_("Theory at one site"),
        },
        takes_weights=True,
    ),
    "lesson": Entry(
        N_("Lesson"),
        "school",
        {"steps": N_("Predict, then see"), "claims": N_("Claims to check")},
        subject="lesson",
        core=False,
        live=False,
        block=False,
    ),
    "sizing": Entry(
        N_("Sizing"),
        "straighten",
        {"totals": N_("Parameters"), "flops": "FLOPs", "memory": N_("Memory")},
        subject="model",
        core=False,
        live=False,
    ),
    "compare": Entry(
        N_("Compare"),
        "compare_arrows",
        {
            "sizes": N_("Sizes"),
            "signals": N_("Signals and dropout"),
            "time": N_("Time"),
            "variants": N_("All variants"),
        },
        subject="pair",
        core=False,
        live=False,
    ),
    "pretrained": Entry(
        N_("Pretrained"),
        "psychology",
        {"prediction": N_("Prediction"), "layers": N_("By layer"), "neurons": N_("Neurons"), "edit": N_("Edit")},
        subject="pretrained",
        core=False,
        live=False,
        block=False,
    ),
    "train": Entry(N_("Train"), "sports_score", {}, core=False, live=False, block=False, subject="race"),
    "depth": Entry(N_("Depth"), "layers", {}, core=False, subject="stack"),
}


def route() -> Page:
    """Register the pages, and return the one in the address."""
    pages = {
        name: st.Page(f"{name}.py", title=f"{_(entry.title)} · PyLLM Explorer", default=name == "home")
        for name, entry in PAGES.items()
    }
    st.session_state["_pages"] = pages
    # Streamlit's own menu would drop the query from its links.
    page = st.navigation(list(pages.values()), position="hidden")
    name = page.url_path or "home"
    if st.session_state.get("_page") != name:
        st.session_state["_page"] = name
        session.visit().queries.clear()
        session.visit().shortcuts.clear()
    if (view := session.state().look.view) and view not in PAGES[name].views:
        session.replace(session.state().replace(view=None), session.visit().problems)
    return page


def current() -> str:
    name: str = st.session_state["_page"]
    return name


def page_link(name: str, query: dict[str, str] | None = None, label: str | None = None) -> None:
    """By default, to the same settings on that page."""
    if query is None:
        query = {key: value for key, value in session.visit().query.items() if key != "view" or name == current()}
        session.keep_settings_on(query)
    st.page_link(
        st.session_state["_pages"][name],
        label=label or _(PAGES[name].title),
        icon=f":material/{PAGES[name].icon}:",
        query_params=query,
    )


def back_to_lesson() -> None:
    """After a detour the visitor gets back the settings that they had in the lesson, in their present language."""
    here, step = session.visit().query, session.state().lesson.step
    if current() == "lesson":
        st.session_state["_lesson_query"] = {"view": "steps"} | here
    elif step:
        before = st.session_state.get("_lesson_query") or here | {"view": "claims" if step == "claims" else "steps"}
        page_link("lesson", before | {key: here[key] for key in here.keys() & {"lang"}}, _("Back to the lesson"))


def go(name: str) -> None:
    """Open a page with the visitor's present state, and with any warnings about it."""
    session.visit().queries.append(session.visit().query)
    st.switch_page(st.session_state["_pages"][name], query_params=session.visit().query)
