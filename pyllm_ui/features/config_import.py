"""Bringing a model's config.json: as a file, as pasted text or by its hub id. No path on the server is ever read."""

import re
from pathlib import PurePath

import streamlit as st

from pyllm_core.spec.importing import import_config
from pyllm_core.spec.locating import hub_config_bytes, hub_id
from pyllm_core.text.translation import _
from pyllm_ui.state import session
from pyllm_ui.state.schema import MAX_NAME
from pyllm_ui.widgets import uploads

_KEY = "config_file"


def _load(data: bytes | str, name: str | None = None) -> None:
    """Make a config.json the visitor's model. Without a given name, it takes the one in the file, or its family's."""
    imported = import_config(data)
    name = name or imported.name or f"{imported.family} (config.json)"
    printable = "".join(filter(str.isprintable, name))
    session.load_imported(imported.model, printable[:MAX_NAME], frozenset(imported.assumed))
    st.session_state["_just_imported"] = True


def _load_file(file_name: str, data: bytes) -> None:
    stem = PurePath(file_name).stem
    # Every model's file is called config.json, and a browser numbers its copies.
    _load(data, None if re.fullmatch(r"config[\s\d()_-]*", stem, re.IGNORECASE) else stem)


def _load_pasted() -> None:
    uploads.attempt(_KEY, None, lambda: _load(st.session_state["config_text"]))


def _load_from_hub() -> None:
    typed = st.session_state["hub_id"]
    uploads.attempt(_KEY, typed[:MAX_NAME], lambda: _load(hub_config_bytes(typed), hub_id(typed)))


def show() -> None:
    panel = st.expander(_("Import a config.json"), key="importer", on_change="rerun", icon=":material/upload_file:")
    if not panel.open:
        uploads.forget_refusal(_KEY)
        return
    upload, paste, hub = panel.tabs([_("Upload"), _("Paste"), _("Hub id")])
    with upload:
        uploads.file_input("config.json", _KEY, _load_file, label_visibility="collapsed")
    with paste.form("paste", border=False):
        st.text_area(_("The text of the file"), key="config_text")
        st.form_submit_button(_("Import"), key="import_text", on_click=_load_pasted)
    with hub.form("hub", border=False):
        st.text_input(_("Hub id"), key="hub_id", placeholder="openai-community/gpt2")
        st.form_submit_button(_("Fetch its config.json"), key="fetch", on_click=_load_from_hub)
    with panel:
        uploads.show_refusal(_KEY)
        if st.session_state.pop("_just_imported", None):
            st.success(_("Imported. The link now carries the whole model, and every setting can be edited."))
