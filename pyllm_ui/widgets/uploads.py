"""Taking in a visitor's file, and saying so when it is refused."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pyllm_core.spec import Refusal
from pyllm_core.text.translation import _
from pyllm_ui.text.messages import quoted, worded


def forget_refusal(key: str) -> None:
    st.session_state.pop(f"_refused_{key}", None)


def attempt(key: str, name: str | None, load: Callable[[], None]) -> None:
    """Run `load`. If it refuses the input, `show_refusal` says why until the next attempt under this key."""
    forget_refusal(key)
    try:
        load()
    except Refusal as refusal:
        st.session_state[f"_refused_{key}"] = (name, refusal.with_traceback(None))


def show_refusal(key: str) -> None:
    if refused := st.session_state.get(f"_refused_{key}"):
        name, refusal = refused
        if name:
            st.error(
                _("{name} was not loaded, and it changed nothing. {cause}", name=quoted(name), cause=worded(refusal))
            )
        else:
            st.error(_("The text was not loaded, and it changed nothing. {cause}", cause=worded(refusal)))


def _received(key: str, count: int, load: Callable[[str, bytes], None]) -> None:
    if file := st.session_state[f"{key}_{count}"]:
        st.session_state[f"_received_{key}"] = count + 1
        attempt(key, file.name, partial(load, file.name, file.getvalue()))


def file_input(label: str, key: str, load: Callable[[str, bytes], None], **keywords: Any) -> None:
    """Draw an uploader that passes each file's name and bytes to `load`, and then empties itself.

    A file's name that stayed in the uploader would claim that the page is about that file, even after a refusal.
    """
    count = st.session_state.get(f"_received_{key}", 0)
    with st.container(key=key):
        st.file_uploader(label, key=f"{key}_{count}", on_change=_received, args=(key, count, load), **keywords)
