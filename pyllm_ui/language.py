"""The visitor's language. English text is the source; other languages are gettext catalogues in locales/."""

from functools import cache
from pathlib import Path
from threading import local

import streamlit as st
from babel.messages.pofile import read_po

from pyllm_core.spec.refusal import N_ as N_
from pyllm_ui.state import Language

LANGUAGES: dict[Language, str] = {"en": "English", "zh": "中文"}
LOCALES = Path(__file__).with_name("locales")
# A script's thread serves one visitor, and is far quicker to ask than the session. Callbacks and fragments, which
# run without the shell, find it empty.
_this_run = local()


@cache
def catalogue(language: Language) -> dict[str, str]:
    if language == "en":
        return {}
    with (LOCALES / f"{language}.po").open("rb") as file:
        return {str(message.id): str(message.string) for message in read_po(file) if message.id and message.string}


def choose(wanted: Language | None) -> None:
    """Use the link's language, or else the browser's."""
    browser = (st.context.locale or "").lower().split("-")[0]
    _this_run.language = st.session_state["_language"] = wanted or (browser if browser in LANGUAGES else "en")


def current() -> Language:
    language: Language = getattr(_this_run, "language", None) or st.session_state.get("_language", "en")
    return language


def _(message: str, /, **values: object) -> str:
    return catalogue(current()).get(message, message).format(**values)
