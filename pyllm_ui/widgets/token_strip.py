"""The text as its tokens, each of which can be clicked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import streamlit as st

from pyllm_core.plots.palette import COLOURS, faded
from pyllm_core.text.formats import visible
from pyllm_ui.state import session

_SCRIPT = (Path(__file__).parents[1] / "assets" / "tokens.js").read_text(encoding="utf-8")


def _picked() -> None:
    if isinstance(position := st.session_state["token_strip"].get("pick"), int) and 0 <= position < 2**24:
        session.update(position=position)


def show(labels: Sequence[str], chosen: int, activity: np.ndarray | None = None) -> None:
    """Draw the tokens. `activity` shades each one: orange above zero, and blue below."""
    shades = [""] * len(labels)
    if activity is not None:
        shares = activity / (np.abs(activity).max() or 1)
        shades = [
            faded(COLOURS["ffn" if share > 0 else "attention"], round(0.6 * abs(share), 2)) for share in shares.tolist()
        ]
    strip = st.components.v2.component("token_strip", js=_SCRIPT, isolate_styles=False)
    strip(
        key="token_strip",
        data={"labels": list(map(visible, labels)), "shades": shades, "chosen": chosen},
        on_pick_change=_picked,
    )
