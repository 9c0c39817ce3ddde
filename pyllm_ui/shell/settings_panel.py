"""The controls that pages share: three that are always at hand, and the rest folded away in the sidebar."""

import streamlit as st

from pyllm_core.spec.options import GROUPS, Group
from pyllm_core.text.translation import _
from pyllm_ui.features import presets
from pyllm_ui.state import schema, session
from pyllm_ui.widgets import binding, controls


def main_controls() -> None:
    if keys := [key for key in binding.MAIN_KEYS if session.shows(key)]:
        with st.container(key="main_controls", horizontal=True, wrap=False):
            for key in keys:
                controls.option(key)


def _is_ruled_out(key: str) -> bool:
    """Tell whether the block's other settings leave this option no effect, or no valid value but its present one."""
    block = session.state().design.block
    if key == "multiple_of":
        return not block.ffn.gated or block.ffn.hidden is not None
    if key == "rope":
        return (block.attention.head_size or block.n_embed) % 2 == 1
    return False


def _group(group: Group) -> None:
    """Draw a control for each option that is declared in this group, unless it needs another that is off."""
    for key in schema.KEYS:
        option = schema.declared(key)
        if option.group != group or key.startswith(schema.B) or (option.needs and not session.value(option.needs)):
            continue
        controls.option(key, disabled=_is_ruled_out(key))
        if key == "rope" and _is_ruled_out(key):
            st.caption(_("RoPE needs an even head size."))


def sidebar() -> None:
    if session.page().controls == "none" or not session.shows("settings"):
        return
    with st.sidebar:
        st.header(_("More settings"), anchor=False)
        if session.controls_own_block():
            presets.control()
            for group, title in GROUPS.items():
                section = st.expander(_(title), key=f"group_{group}", on_change="rerun")
                if section.open:
                    with section:
                        _group(group)
            presets.undo_button()
        else:
            # On a layer from a race, another seed would mean another race.
            if not (session.runs_trained_layer() and session.value("weights") == "trained"):
                controls.option("seed")
            controls.option("device")
