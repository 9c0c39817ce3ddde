"""Things often said about the block, each beside what the core computes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyllm_core import experiments as ex
from pyllm_core.experiments.mixing import reordering
from pyllm_core.experiments.sites import theory
from pyllm_core.spec import PRESETS, BlockConfig, Setup, by_component, ffn_share, gated_budget, model_parts, total
from pyllm_core.spec.variants import SHAZEER
from pyllm_core.text.translation import N_
from pyllm_ui.widgets.running import run


class Claim(NamedTuple):
    """`found` has placeholders for what `check` returns. `options` open the evidence on `page`."""

    said: str
    found: str
    check: Callable[[], dict[str, Any]]
    page: str
    options: dict[str, Any]


def _shares() -> dict[str, Any]:
    return {f"x{times}": ffn_share(BlockConfig.of(n_embed=768, ffn="gelu", expansion=times)) for times in (1, 2, 4, 8)}


def _counts(preset: str) -> dict[str, Any]:
    parts = model_parts(model := PRESETS[preset].model)
    counts = by_component(parts)
    return {"attention": counts["attention"], "ffn": counts["ffn"], "total": total(parts), "hidden": model.block.hidden}


def _in_models() -> dict[str, Any]:
    counts = {"small": _counts("gpt2"), "medium": _counts("gpt2-medium"), "llama": _counts("llama-7b")}
    return {name: each["ffn"] / each["total"] for name, each in counts.items()}


def _dip(name: Any) -> dict[str, Any]:
    return dict(zip(("at", "low"), ex.lowest_point(name) or (), strict=True))


def _gelu() -> dict[str, Any]:
    return dict(zip("abc", ex.evaluate("gelu", [-1.2, -0.6, 0.6]).value, strict=True)) | _dip("gelu")


def _overshoots() -> dict[str, Any]:
    return {f"d{d}": gated_budget(d, BlockConfig().ffn).overshoot for d in (128, 256, 768, 4096)}


def _forgotten() -> dict[str, Any]:
    once, twice = (theory(PRESETS[name].setup.block.dropout, "ffn_branch") for name in ("tutorial", "double-dropout"))
    noise = run(ex.dropout_variance, PRESETS["forgotten-dropout"].setup).train
    return {"noise": noise, "once": once.zeroed, "twice": twice.zeroed, "small": once.variance, "large": twice.variance}


def _permuted() -> dict[str, Any]:
    free, masked = (run(reordering, Setup.of(causal=causal)) for causal in (False, True))
    return {"fixed": free.from_same, "moved": free.from_reordered, "masked": masked.from_reordered}


_NARROW = {"n_embed": 64, "ffn": "gelu", "expansion": 1}

CLAIMS = [
    Claim(
        N_("At expansion 1, 2, 4 and 8 the FFN is 23.1%, 37.0%, 50.0% and 66.7% of a block."),
        N_(
            "{x1:.1%}, {x2:.1%}, {x4:.1%} and {x8:.1%} of its weights. "
            "Attention has 4d², and the FFN 2d² for each unit of expansion."
        ),
        _shares,
        "parameters",
        {"preset": "tutorial-ffn", "view": "expansion"},
    ),
    Claim(
        N_("The FFN is two thirds of the whole model."),
        N_(
            "That is true of a block. Embeddings lower it to {small:.1%} in GPT-2 small, {medium:.1%} in GPT-2 medium "
            "and {llama:.1%} in LLaMA-7B."
        ),
        _in_models,
        "parameters",
        {"preset": "gpt2", "scope": "model"},
    ),
    Claim(
        N_("GPT-2 medium has 118M parameters in attention and 237M in its FFNs."),
        N_(
            "{attention:,} and {ffn:,}, of {total:,}. The claim splits the whole total one to two, and leaves nothing "
            "for the embeddings."
        ),
        lambda: _counts("gpt2-medium"),
        "parameters",
        {"preset": "gpt2-medium", "scope": "model"},
    ),
    Claim(
        N_("LLaMA-7B has an FFN width of 16,384, with 2.3B parameters in attention and 4.7B in its FFNs."),
        N_(
            "The width is {hidden:,}, because a gated FFN takes two thirds of 4d. "
            "The counts are {attention:,} and {ffn:,}, of {total:,}."
        ),
        lambda: _counts("llama-7b"),
        "parameters",
        {"preset": "llama-7b", "scope": "model"},
    ),
    Claim(
        N_("GELU at -1.2, -0.6 and 0.6 is -0.1700, -0.1586 and 0.3970."),
        N_("{a:.4f}, {b:.4f} and {c:.4f}. The value {low:.4f} is its minimum, which lies at {at:.3f}."),
        _gelu,
        "activations",
        {"ffn": "gelu"},
    ),
    Claim(
        N_("At expansion 1 the FFN is just a linear map."),
        N_(
            "Only without its activation. With GELU at width 64, the best affine fit leaves {left:.0%} of the variance."
        ),
        lambda: {"left": run(ex.linearity, Setup.of(**_NARROW), 0.0).unexplained},
        "activations",
        _NARROW | {"view": "linearity"},
    ),
    Claim(
        N_("SwiGLU keeps the plain FFN's parameter budget."),
        N_(
            "Only before rounding. After it the difference is {d128:+.1%} at width 128, {d256:+.1%} at 256, "
            "{d768:+.1%} at 768 and {d4096:+.1%} at 4,096."
        ),
        _overshoots,
        "parameters",
        {"n_embed": 128, "view": "width"},
    ),
    Claim(
        N_("The gate runs from 0 (closed) to 1 (open)."),
        N_("SiLU falls to {low:.4f} and has no upper bound. Only GLU's sigmoid is such a gate."),
        lambda: _dip("silu"),
        "activations",
        {"view": "gate"},
    ),
    Claim(
        N_("A block with dropout 0 is deterministic."),
        N_(
            "Not if its FFN keeps a default rate of its own: the output's variance is then {noise:.4f}. "
            "With both rates at 0.1, {twice:.0%} of the values are zeroed and not {once:.0%}, and a unit input gets "
            "variance {large:.4f} and not {small:.4f}."
        ),
        _forgotten,
        "dropout",
        {"preset": "forgotten-dropout"},
    ),
    Claim(
        N_("Attention is permutation invariant."),
        N_(
            "It is equivariant. Reverse the tokens, and the output differs from the old one by RMS {fixed:.3f}, but "
            "from the old one reversed by {moved:.3f}. A causal mask breaks even that ({masked:.3f}), and so do "
            "positions."
        ),
        _permuted,
        "block",
        {"view": "attention", "causal": False},
    ),
    Claim(
        N_("The GPT-3 and LLaMA papers say that they use no dropout."),
        N_(
            "Neither mentions it. PaLM's paper says so of PaLM (arXiv 2204.02311, section 5). "
            "This one is checked by reading, and not by computing."
        ),
        dict,
        "train",
        {"vary": "dropout", "train_bytes": 10_000, "steps": 800},
    ),
    Claim(
        N_("SwiGLU beats GELU."),
        N_(
            "In Shazeer's table it does, with {swiglu:.3f} against {gelu:.3f}. "
            "At toy scale the seed can matter as much, so race them on several."
        ),
        lambda: {name: values[-1] for name, values in SHAZEER.items()},
        "train",
        {"variants": {"gelu", "swiglu"}},
    ),
]
