"""What surrounds every page: the styles, the menu and the heading."""

from pathlib import Path

import streamlit as st

from pyllm_ui import controls, gallery, language, navigation, share
from pyllm_ui.state import ViewName

ASSETS = Path(__file__).with_name("assets")
_STYLE = (ASSETS / "style.css").read_text(encoding="utf-8")
_ICON = (ASSETS / "icon.svg").read_text(encoding="utf-8")


def styles() -> None:
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=250)
    st.html(f"<style>{_STYLE}</style>")


def menu(query: dict[str, str]) -> None:
    with st.container(key="top", horizontal=True, vertical_alignment="center", gap="xsmall"):
        for name in navigation.PAGES:
            navigation.page_link(name, query)
        st.space("stretch")
        controls.segments("lang", language.LANGUAGES, language.current())
        share.button()


def heading(title: str) -> None:
    name = gallery.subject_name()
    st.title(f"{title} :blue-badge[{name}]" if name else title, anchor=False)


def open_page(title: str) -> ViewName:
    heading(title)
    return controls.views()
