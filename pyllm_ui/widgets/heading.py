"""A page's title, and the tabs of its views."""

from collections.abc import Callable
from html import escape

import streamlit as st

from pyllm_core.text.translation import _
from pyllm_ui.state import session
from pyllm_ui.widgets import about, controls

View = Callable[[], None]


def heading(title: str) -> None:
    """Draw the page's title, and beside it the model, scope and weights that the page is about."""
    model, scope, weights, _text = about.page()
    chips = "".join(f"<span>{escape(words)}</span>" for words in (model, scope, weights) if words)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="heading"):
        st.title(title, anchor=False, width="content")
        if chips:
            st.html(f'<div class="about">{chips}</div>', width="content")


class Views:
    """A page's views. Each is a function with the name that the registry gives it, and only the chosen one runs."""

    def __init__(self) -> None:
        self._functions: dict[str, View] = {}

    def add(self, function: View) -> View:
        self._functions[function.__name__] = function
        return function

    @property
    def chosen_name(self) -> str:
        return session.state().display.view or next(iter(session.page().views))

    def draw_tabs(self) -> None:
        titles = {name: _(title) for name, title in session.page().views.items()}
        controls.segments("view", titles, self.chosen_name)

    def draw_chosen(self) -> None:
        self._functions[self.chosen_name]()

    def show(self) -> None:
        """Draw the tabs, and the chosen view below them."""
        self.draw_tabs()
        self.draw_chosen()
