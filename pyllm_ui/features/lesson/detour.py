"""Leads a visitor back to the lesson after they have opened one of its steps on another page."""

import streamlit as st

from pyllm_core.text.translation import _
from pyllm_ui.state import session
from pyllm_ui.widgets import navigation

_PAGE = "lesson"


def link_back() -> None:
    """On the lesson's page, remember the visitor's settings. Elsewhere, link back to them in the present language."""
    here, step = session.visit().query, session.state().lesson.step
    if session.page_name() == _PAGE:
        st.session_state["_lesson_query"] = {"view": "steps"} | here
    elif step:
        before = st.session_state.get("_lesson_query") or here | {"view": "claims" if step == "claims" else "steps"}
        language = {"lang": here["lang"]} if "lang" in here else {}
        navigation.page_link(_PAGE, before | language, _("Back to the lesson"))
