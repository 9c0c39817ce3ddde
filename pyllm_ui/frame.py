"""What surrounds every page: the styles, the menu and the heading."""

import json
from html import escape
from pathlib import Path

import streamlit as st

from pyllm_ui import about, controls, language, navigation, session, share
from pyllm_ui.language import _
from pyllm_ui.state import ViewName

ASSETS = Path(__file__).with_name("assets")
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

    The timer matters more than its interval: a page that has one runs again as soon as it reconnects, so a
    visitor whose server was replaced has a working session before their next click, which would else be lost.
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
    for name, entry in navigation.PAGES.items() if session.shows("menu") else ():
        if entry.core == core:
            navigation.page_link(name)


def menu() -> None:
    with st.container(key="top", horizontal=True, vertical_alignment="center", gap="xsmall"):
        _links(core=True)
        st.space("stretch")
        controls.segments("lang", language.LANGUAGES, language.current())
        share.button()
    with st.container(key="further", horizontal=True, gap="xxsmall"):
        _links(core=False)


def heading(title: str) -> None:
    """Draw the page's title, and beside it the model, scope and weights that the page is about."""
    model, scope, weights, _text = about.page()
    chips = "".join(f"<span>{escape(words)}</span>" for words in (model, scope, weights) if words)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="heading"):
        st.title(title, anchor=False, width="content")
        if chips:
            st.html(f'<div class="about">{chips}</div>', width="content")


def open_page(title: str) -> ViewName:
    heading(title)
    return controls.views()
