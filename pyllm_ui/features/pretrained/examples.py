"""Three things worth seeing in GPT-2. The tests on the real model hold each to its title."""

from functools import partial
from typing import Any

import streamlit as st

from pyllm_core.text.translation import N_, _
from pyllm_ui.server import models
from pyllm_ui.state import session
from pyllm_ui.state.schema import InspectionConfig

YEAR = {"view": "neurons", "text": "The bridge was planned in 1995 and opened in", "layer": 11, "neuron": 734}
EXAMPLES: dict[str, dict[str, Any]] = {
    N_("Tokyo appears only in the last few blocks"): {"view": "prediction"},
    N_("One neuron closes the bracket"): {
        "view": "edit",
        "text": "She opened the box (which was very heavy",
        "layer": 10,
        "neuron": 888,
    },
    N_("A neuron that calls for a year"): YEAR,
}


def _open(changes: dict[str, Any]) -> None:
    session.update(**InspectionConfig().options() | changes)
    st.session_state["examples"] = False


def show() -> None:
    if session.shows("options") and models.named(InspectionConfig().model):
        with st.popover(_("Examples"), key="examples", icon=":material/lightbulb:", width="stretch", on_change="rerun"):
            for index, (title, changes) in enumerate(EXAMPLES.items()):
                st.button(_(title), key=f"example_{index}", type="tertiary", on_click=partial(_open, changes))
