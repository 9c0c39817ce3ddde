"""Uploading a text to train on, and asking for it again when it is gone."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pyllm_core.spec import Refusal
from pyllm_core.text.translation import N_, _
from pyllm_core.training import read_text
from pyllm_core.training.corpus import split
from pyllm_ui.state import own_text, session
from pyllm_ui.state.schema import State
from pyllm_ui.text.messages import quoted
from pyllm_ui.widgets import uploads
from pyllm_ui.widgets.running import NotRun

_KEY = "corpus_file"


def _load(name: str, data: bytes) -> None:
    text = read_text(data)
    split(text, session.state().race)  # This refuses a text that is too short or too repetitive.
    own_text.use(name, text)


def _load_the_links_text(name: str, data: bytes) -> None:
    if own_text.fingerprint(own_text.digest_of(read_text(data))) != session.state().corpus:
        raise Refusal(N_("It is not the text that this link was made with."))
    _load(name, data)


def _uploader(label: str, load: Callable[[str, bytes], None]) -> None:
    uploads.file_input(label, _KEY, load)
    uploads.show_refusal(_KEY)


def _built_in_button() -> None:
    st.button(_("Use the built-in text"), key="built_in", on_click=partial(session.update, corpus=""))


def control() -> None:
    """Draw the uploader, and say which text is in use."""
    _uploader(_("Your own text, in any language"), _load)
    st.caption(_("The server keeps an uploaded text until you reload or close this page. It is not in the link."))
    if own := own_text.in_use(session.state()):
        st.markdown(_("The race trains on {name}, which begins:", name=quoted(own.name)))
        st.text(" ".join(own.text[:200].split()) + " …")
        _built_in_button()
    elif kept := own_text.kept():
        use_again = partial(session.update, corpus=own_text.fingerprint(kept.digest))
        st.button(_("Use {name} again", name=quoted(kept.name)), key="own_again", on_click=use_again)


def require(state: State) -> own_text.OwnText | None:
    """Return the visitor's text, or None for the built-in one. If the link names a text that is gone, ask for it."""
    if not own_text.is_missing(state):
        return own_text.in_use(state)
    st.warning(
        _(
            "This link is about a race on an uploaded text, and that text is gone: a link does not carry it, and a "
            "reload drops it. Upload the same file to get the same models back."
        )
    )
    _uploader(_("The same text file"), _load_the_links_text)
    _built_in_button()
    raise NotRun
