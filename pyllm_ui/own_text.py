"""The visitor's own training text. It stays in their session, and the link holds only a fingerprint of it."""

from functools import partial
from hashlib import sha256
from typing import NamedTuple

import streamlit as st

from pyllm_core.training import read_text
from pyllm_core.training.corpus import split
from pyllm_ui import session, uploads
from pyllm_ui.compute import NotRun
from pyllm_ui.language import _
from pyllm_ui.problems import quoted
from pyllm_ui.state import State

_KEY = "corpus_file"


class OwnText(NamedTuple):
    name: str
    text: str
    digest: str


def fingerprint(digest: str) -> str:
    """Return enough of a text's digest to know the text again, and too little to ask the server for its results."""
    return digest[:8]


def _kept() -> OwnText | None:
    kept: OwnText | None = st.session_state.get("_own_text")
    return kept


def in_use(state: State) -> OwnText | None:
    """Return the text that the state names, if this visitor has it."""
    kept = _kept()
    return kept if kept and fingerprint(kept.digest) == state.corpus else None


def is_missing(state: State) -> bool:
    return bool(state.corpus) and in_use(state) is None


def _load(name: str, data: bytes) -> None:
    text = read_text(data)
    split(text, session.state().race)  # This refuses a text that is too short or too repetitive.
    st.session_state["_own_text"] = kept = OwnText(name, text, sha256(text.encode()).hexdigest())
    session.update(corpus=fingerprint(kept.digest))


def _uploader() -> None:
    uploads.file_input(_("Your own text, in any language"), _KEY, _load)
    uploads.show_refusal(_KEY)


def _built_in_button() -> None:
    st.button(_("Use the built-in text"), key="built_in", on_click=partial(session.update, corpus=""))


def control() -> None:
    _uploader()
    st.caption(_("The server keeps it until you reload or close this page. It does not travel in the link."))
    if own := in_use(session.state()):
        st.markdown(_("The race trains on {name}, which begins:", name=quoted(own.name)))
        st.text(" ".join(own.text[:200].split()) + " …")
        _built_in_button()
    elif kept := _kept():
        use_again = partial(session.update, corpus=fingerprint(kept.digest))
        st.button(_("Use {name} again", name=quoted(kept.name)), key="own_again", on_click=use_again)


def require(state: State) -> OwnText | None:
    """Return the visitor's text, or None for the built-in one. If the link names a text that is gone, ask for it."""
    if not is_missing(state):
        return in_use(state)
    st.warning(
        _(
            "This link is about a race on an uploaded text, and that text is gone: a link does not carry it, and a "
            "reload drops it. Upload the same file to get the same models back."
        )
    )
    _uploader()
    _built_in_button()
    raise NotRun
