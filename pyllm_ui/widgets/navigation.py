"""Links between pages, which carry the visitor's state."""

from collections.abc import Callable

import streamlit as st

from pyllm_core.text.translation import _
from pyllm_ui.state import session
from pyllm_ui.state.registry import HOME, PAGES


def route() -> Callable[[], None]:
    """Register the pages with Streamlit, note which one the address names, and return a function that runs it."""
    pages = {
        name: st.Page(f"{name}.py", title=f"{_(page.title)} · PyLLM Explorer", default=name == HOME)
        for name, page in PAGES.items()
    }
    st.session_state["_pages"] = pages
    # Streamlit's own menu would drop the query from its links.
    current = st.navigation(list(pages.values()), position="hidden")
    session.arrive_at(current.url_path or HOME)
    return current.run


def page_link(name: str, query: dict[str, str] | None = None, label: str | None = None) -> None:
    """Draw a link to a page. Without a query, it opens with the visitor's present settings."""
    if query is None:
        query = dict(session.visit().query)
        if name != session.page_name():
            query.pop("view", None)
        session.keep_settings_on(query)
    st.page_link(
        st.session_state["_pages"][name],
        label=label or _(PAGES[name].title),
        icon=f":material/{PAGES[name].icon}:",
        query_params=query,
    )


def go(name: str) -> None:
    """Open a page with the visitor's present state, and with any warnings about it."""
    session.visit().queries.append(session.visit().query)
    st.switch_page(st.session_state["_pages"][name], query_params=session.visit().query)
