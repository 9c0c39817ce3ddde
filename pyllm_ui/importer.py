"""Bringing a model's config.json: as a file, as pasted text or by its hub id. No path on the server is ever read."""

from collections.abc import Callable

import streamlit as st

from pyllm_core.spec import ModelConfig, Refusal, from_config_json
from pyllm_core.spec.locating import hub_config_bytes
from pyllm_ui import session
from pyllm_ui.language import _
from pyllm_ui.problems import worded


def _take(read: Callable[[], ModelConfig]) -> None:
    try:
        session.load_preset(None, **read().options())
    except Refusal as refusal:
        st.session_state["_imported"] = worded(refusal)
    else:
        st.session_state["_imported"] = True


def _uploaded() -> None:
    if file := st.session_state["config_file"]:
        _take(lambda: from_config_json(file.getvalue()))


def _typed(key: str, read: Callable[[str], ModelConfig]) -> None:
    _take(lambda: read(st.session_state[key]))


def from_hub(name: str) -> ModelConfig:
    return from_config_json(hub_config_bytes(name))


def show() -> None:
    panel = st.expander(_("Import a config.json"), key="importer", on_change="rerun", icon=":material/upload_file:")
    if not panel.open:
        return
    upload, paste, hub = panel.tabs([_("Upload"), _("Paste"), _("Hub id")])
    upload.file_uploader("config.json", key="config_file", on_change=_uploaded, label_visibility="collapsed")
    with paste.form("paste", border=False):
        st.text_area(_("The text of the file"), key="config_text")
        st.form_submit_button(_("Import"), key="import_text", on_click=_typed, args=("config_text", from_config_json))
    with hub.form("hub", border=False):
        st.text_input(_("Hub id"), key="hub_id", placeholder="openai-community/gpt2")
        st.form_submit_button(_("Fetch its config.json"), key="fetch", on_click=_typed, args=("hub_id", from_hub))
    if (outcome := st.session_state.pop("_imported", None)) is True:
        panel.success(_("Imported. The link now carries the whole model, and every setting can be edited."))
    elif outcome:
        panel.error(outcome)
