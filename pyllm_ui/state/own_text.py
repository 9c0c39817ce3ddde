"""The visitor's own training text. It stays in their session, and the link holds only a fingerprint of it."""

from hashlib import sha256
from typing import NamedTuple

import streamlit as st

from pyllm_ui.state import session
from pyllm_ui.state.schema import State


class OwnText(NamedTuple):
    name: str
    text: str
    digest: str


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def fingerprint(digest: str) -> str:
    """Return enough of a text's digest to know the text again, and too little to ask the server for its results."""
    return digest[:8]


def kept() -> OwnText | None:
    """Return the last text that this visitor uploaded."""
    text: OwnText | None = st.session_state.get("_own_text")
    return text


def in_use(state: State) -> OwnText | None:
    """Return the text that the state names, if this visitor has it."""
    text = kept()
    return text if text and fingerprint(text.digest) == state.corpus else None


def is_missing(state: State) -> bool:
    return bool(state.corpus) and in_use(state) is None


def use(name: str, text: str) -> None:
    """Keep a text, and make it the one that races train on."""
    digest = digest_of(text)
    st.session_state["_own_text"] = OwnText(name, text, digest)
    session.update(corpus=fingerprint(digest))
