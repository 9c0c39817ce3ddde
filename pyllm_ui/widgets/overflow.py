"""Tells the visitor when, and where, their block's values overflow."""

import streamlit as st

from pyllm_core.experiments import first_overflow
from pyllm_core.experiments.overflow import STAGES, Stage, can_overflow
from pyllm_core.spec import Setup
from pyllm_core.text import labels
from pyllm_core.text.translation import N_, _
from pyllm_ui.widgets import controls
from pyllm_ui.widgets.running import NotRun, run


def report(setup: Setup, up_to: Stage = "resid_post", *, tokens: int = 0, runs: int = 0, side: str = "") -> bool:
    """Say where values overflow, if they do so at the stage `up_to` or before it, and return whether they do.

    `tokens` and `runs` are how many sampled tokens and training-mode runs the view looks at.
    """
    if not can_overflow(setup):
        return False
    stage = run(first_overflow, setup, tokens, 0).stage
    message = N_("Values overflow {dtype} at the stage “{stage}”, because this type cannot hold a number above 65,504.")
    if stage is None and runs:
        stage = run(first_overflow, setup, 0, runs).stage
        message = N_(
            "In training mode, values overflow {dtype} at the stage “{stage}”: dropout scales the survivors up, "
            "and this type cannot hold a number above 65,504."
        )
    if stage is None or STAGES.index(stage) > STAGES.index(up_to):
        return False
    cause = _(message, dtype=setup.run.dtype, stage=_(labels.TENSORS[stage]))
    cure = _("Whatever is computed from them is meaningless. Lower the init scale, or use a type with a wider range.")
    st.info(f"{side}{cause}  \n{cure}", icon=":material/error:")
    controls.shortcut(_("Switch to {ffn}", ffn="bfloat16"), "wider_type", dtype="bfloat16")
    return True


def stop_if_found(setup: Setup, up_to: Stage = "resid_post", *, tokens: int = 0, runs: int = 0, side: str = "") -> None:
    """End the view after reporting an overflow, since its numbers would mean nothing."""
    if report(setup, up_to, tokens=tokens, runs=runs, side=side):
        raise NotRun
