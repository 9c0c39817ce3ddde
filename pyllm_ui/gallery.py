"""The presets as visitors meet them: a list in the sidebar, and cards on the home page."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import streamlit as st

from pyllm_core.spec import PRESETS, ModelConfig, model_parts, total
from pyllm_ui import controls, labels, link, navigation, session
from pyllm_ui.language import N_, _
from pyllm_ui.state import State, ViewName, starting_point


class Card(NamedTuple):
    title: str
    text: str
    page: str
    view: ViewName | None = None


SHELVES: dict[str, dict[str, Card]] = {
    N_("The tutorial's blocks"): {
        "tutorial": Card(
            N_("Tutorial block"), N_("Pre-norm with SwiGLU. The output keeps the input's shape."), "block"
        ),
        "tutorial-ffn": Card(
            N_("Tutorial FFN"), N_("A plain GELU FFN. How much of the block is it?"), "parameters", "expansion"
        ),
        "tutorial-dropout": Card(
            N_("Tutorial dropout"), N_("A small block, run in train mode and in eval mode."), "dropout"
        ),
    },
    N_("Published designs"): {
        "transformer": Card(
            N_("Original Transformer"), N_("The base encoder: post-norm, ReLU and no causal mask."), "block"
        ),
        "gpt2": Card("GPT-2 small", N_("LayerNorm, biases throughout and a tied output head."), "parameters"),
        "gpt2-medium": Card("GPT-2 medium", N_("Wider and deeper, so the embeddings weigh less."), "parameters"),
        "llama-7b": Card("LLaMA-7B", N_("RMSNorm, RoPE and SwiGLU, with no biases."), "parameters"),
        "llama-2-70b": Card("Llama-2-70B", N_("Grouped KV heads shrink attention's share."), "parameters"),
        "mixtral-8x7b": Card("Mixtral 8x7B", N_("Eight experts, of which a token uses two."), "sizing"),
    },
    N_("Instructive failures"): {
        "bad-init": Card(N_("Bad init"), N_("Weights too large: the branches drown the input."), "block"),
        "overflow": Card(N_("Overflow"), N_("Large weights in float16. Find the stage where it breaks."), "block"),
        "no-residual": Card(
            N_("No residual"), N_("Without skip connections the output forgets the input."), "block", "branches"
        ),
        "double-dropout": Card(
            N_("Double dropout"), N_("The FFN drops its output, and the block drops it again."), "dropout", "theory"
        ),
        "forgotten-dropout": Card(
            N_("Forgotten dropout"), N_("The block's rate is zero, yet its runs differ."), "dropout"
        ),
    },
}


_MORE_MODELS = {
    "gpt2-xl": "GPT-2 XL", "pythia-70m": "Pythia-70M", "gpt-neox-20b": "GPT-NeoX-20B", "llama-3-8b": "Llama-3-8B",
    "llama-3.1-405b": "Llama-3.1-405B", "llama-3.2-1b": "Llama-3.2-1B", "mistral-7b": "Mistral 7B v0.1",
    "qwen2.5-7b": "Qwen2.5-7B", "qwen3-8b": "Qwen3-8B", "qwen3-30b-a3b": "Qwen3-30B-A3B", "gemma-2-2b": "Gemma 2 2B",
    "gemma-3-1b": "Gemma 3 1B", "phi-2": "Phi-2", "phi-3-mini": "Phi-3-mini", "glm-4-9b": "GLM-4-9B",
    "deepseek-v3": "DeepSeek-V3", "gpt-oss-20b": "gpt-oss-20b",
}  # fmt: skip
TITLES = {name: card.title for shelf in SHELVES.values() for name, card in shelf.items()} | _MORE_MODELS


def titles() -> dict[str, str]:
    return {name: _(TITLES[name]) for name in PRESETS}


def _differs(options: Mapping[str, Any], start: Mapping[str, Any]) -> bool:
    return any(options[key] != start[key] for key in ModelConfig.option_fields())


def is_edited() -> bool:
    return _differs(session.visit().options, session.start())


def design_name(options: Mapping[str, Any]) -> str:
    """Name a design after its preset or imported model, and say whether it still is that. The name is plain text."""
    if options["imported"]:
        name = options["imported_name"] or _("Imported model")
    elif options["preset"]:
        name = _(TITLES[options["preset"]])
    else:
        return _("{ffn}, width {width:,}", ffn=_(labels.VALUES["ffn"][options["ffn"]]), width=options["n_embed"])
    if _differs(options, starting_point(options["preset"], options["imported"])):
        return _("{preset}, with your changes", preset=name)
    return str(name)


def preset_control(none: str | None = None, **keywords: Any) -> None:
    if session.state().imported:
        none = _("Imported model")
    controls.select("preset", {link.AUTO: none or _("No preset")} | titles(), **keywords)


def reset_button() -> None:
    if is_edited():
        st.button(_("Undo my changes"), key="reset", icon=":material/undo:", on_click=session.undo_changes)


def _query(name: str, card: Card) -> dict[str, str]:
    # Naming the view sets these links apart from the menu's, which defer to the visitor's latest change.
    view = card.view or next(iter(navigation.PAGES[card.page].views))
    options = session.preset_options(name) | {"view": view, "scope": "model" if PRESETS[name].total else "block"}
    return link.encode(State.of(**options))


def show() -> None:
    for heading, shelf in SHELVES.items():
        st.header(_(heading), anchor=False)
        grid = st.grid(len(shelf) if len(shelf) < 6 else 3, min_column_width=190, border=True)
        for name, card in shelf.items():
            preset = PRESETS[name]
            block = preset.model.block
            facts = [f"d = {block.n_embed:,}", _(labels.VALUES["ffn"][block.ffn.variant])]
            if preset.total:
                facts.append(_("{count:,} parameters", count=total(model_parts(preset.model))))
            with grid.cell():
                navigation.page_link(card.page, _query(name, card), f"**{_(card.title)}**")
                st.markdown(f"{_(card.text)}  \n:small[{' · '.join(facts)}]")
