"""What surrounds every page: the styles and the menu."""

import json
from pathlib import Path

import streamlit as st

from pyllm_core.text.translation import _
from pyllm_ui.shell import share
from pyllm_ui.state import session
from pyllm_ui.state.registry import PAGES
from pyllm_ui.text import language
from pyllm_ui.widgets import controls, navigation

ASSETS = Path(__file__).parents[1] / "assets"
_STYLE = (ASSETS / "style.css").read_text(encoding="utf-8")
_NUMBER_FIELDS = (ASSETS / "number_fields.js").read_text(encoding="utf-8")
_LARGE_TYPE = """
html { font-size: 22px !important; }
.stApp [data-testid=stMainBlockContainer] { max-width: none; }
:is(.st-key-top, .st-key-further) a > :has([data-testid=stIconMaterial]) { display: none; }
"""
_ICON = (ASSETS / "icon.svg").read_text(encoding="utf-8")


@st.fragment(run_every=24 * 3600)
def _document_language() -> None:
    """Tell screen readers and font selection the page's language, and give number fields their hint in it.

    The timer's interval does not matter. A page that has any timer runs again as soon as it reconnects, so a visitor
    whose server was replaced has a working session before their next click, which would otherwise be lost.
    """
    hint = json.dumps(_("Write the number out in digits, such as 4096."))
    script = f"document.documentElement.lang = '{language.current()}'; window.digitsHint = {hint}; {_NUMBER_FIELDS}"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def styles() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=250)
    st.html(f"<style>{_STYLE}{_LARGE_TYPE if session.large_type() else ''}</style>")
    with st.container(key="unseen"):
        _document_language()


def _links(core: bool) -> None:
    for name, page in PAGES.items():
        if page.core == core and session.shows("menu"):
            navigation.page_link(name)


def menu() -> None:
    with st.container(key="top", horizontal=True, vertical_alignment="center", gap="xsmall"):
        _links(core=True)
        st.space("stretch")
        controls.segments("lang", language.LANGUAGES, language.current())
        share.button()
    with st.container(key="further", horizontal=True, gap="xxsmall"):
        _links(core=False)
