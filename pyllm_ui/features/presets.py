"""The presets as visitors meet them: a list in the sidebar, and cards on the home page."""

from typing import Any, NamedTuple

import streamlit as st

from pyllm_core.spec import PRESETS, model_parts, total
from pyllm_core.spec.variants import VARIANT_LABELS
from pyllm_core.text.translation import N_, _
from pyllm_ui.state import link, session
from pyllm_ui.state.naming import is_edited
from pyllm_ui.state.registry import PAGES
from pyllm_ui.state.schema import State
from pyllm_ui.widgets import controls, navigation


class Card(NamedTuple):
    text: str
    page: str
    view: str | None = None


SHELVES: dict[str, dict[str, Card]] = {
    N_("The tutorial's blocks"): {
        "tutorial": Card(N_("Pre-norm with SwiGLU. The output keeps the input's shape."), "block"),
        "tutorial-ffn": Card(N_("A plain GELU FFN. How much of the block is it?"), "parameters", "expansion"),
        "tutorial-dropout": Card(N_("A small block, run in train mode and in eval mode."), "dropout"),
    },
    N_("Published designs"): {
        "transformer": Card(N_("The base encoder: post-norm, ReLU and no causal mask."), "block"),
        "gpt2": Card(N_("LayerNorm, biases throughout and a tied output head."), "parameters"),
        "gpt2-medium": Card(N_("Wider and deeper, so the embeddings weigh less."), "parameters"),
        "llama-7b": Card(N_("RMSNorm, RoPE and SwiGLU, with no biases."), "parameters"),
        "llama-2-70b": Card(N_("Grouped KV heads shrink attention's share."), "parameters"),
        "mixtral-8x7b": Card(N_("Eight experts, of which a token uses two."), "sizing"),
    },
    N_("Instructive failures"): {
        "bad-init": Card(N_("Weights too large: the branches drown the input."), "block"),
        "overflow": Card(N_("Large weights in float16. Find the stage where it breaks."), "block"),
        "no-residual": Card(N_("Without skip connections the output forgets the input."), "block", "branches"),
        "double-dropout": Card(N_("The FFN drops its output, and the block drops it again."), "dropout", "theory"),
        "forgotten-dropout": Card(N_("The block's rate is zero, yet its runs differ."), "dropout"),
    },
}


def titles() -> dict[str, str]:
    return {name: _(PRESETS[name].title) for name in PRESETS}


def control(none: str | None = None, **keywords: Any) -> None:
    if session.state().imported:
        none = _("Imported model")
    controls.select("preset", {link.AUTO: none or _("No preset")} | titles(), **keywords)


def undo_button() -> None:
    if is_edited(session.visit().options):
        st.button(_("Undo my changes"), key="reset", icon=":material/undo:", on_click=session.undo_changes)


def _query(name: str, card: Card) -> dict[str, str]:
    # Naming the view sets these links apart from the menu's, which defer to the visitor's latest change.
    view = card.view or next(iter(PAGES[card.page].views))
    options = session.preset_options(name) | {"view": view, "scope": "model" if PRESETS[name].total else "block"}
    return link.encode(State.of(**options))


def cards() -> None:
    for heading, shelf in SHELVES.items():
        st.header(_(heading), anchor=False)
        grid = st.grid(len(shelf) if len(shelf) < 6 else 3, min_column_width=190, border=True)
        for name, card in shelf.items():
            preset = PRESETS[name]
            block = preset.model.block
            facts = [f"d = {block.n_embed:,}", _(VARIANT_LABELS[block.ffn.variant])]
            if preset.total:
                facts.append(_("{count:,} parameters", count=total(model_parts(preset.model))))
            with grid.cell():
                navigation.page_link(card.page, _query(name, card), f"**{_(preset.title)}**")
                st.markdown(f"{_(card.text)}  \n:small[{' · '.join(facts)}]")
