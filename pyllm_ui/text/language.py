"""The visitor's language. English text is the source; other languages are gettext catalogues in locales/."""

from functools import cache
from pathlib import Path
from threading import local
from typing import Literal

import streamlit as st
from babel.messages.pofile import read_po

from pyllm_core.text.translation import translate_with
from pyllm_ui.internals.streamlit_api import is_serving_a_page

Language = Literal["en", "zh"]
LANGUAGES: dict[Language, str] = {"en": "English", "zh": "中文"}
LOCALES = Path(__file__).with_name("locales")
# A script's thread serves one visitor, and is far quicker to read than the session. In callbacks and fragments,
# which run without the shell, it is empty, and the session is read instead.
_this_run = local()


@cache
def catalogue(language: Language) -> dict[str, str]:
    if language == "en":
        return {}
    with (LOCALES / f"{language}.po").open("rb") as file:
        return {str(message.id): str(message.string) for message in read_po(file) if message.id and message.string}


def choose(wanted: Language | None) -> None:
    """Translate this run's text into the link's language, or else into the browser's."""
    translate_with(_current_catalogue)
    browser = (st.context.locale or "").lower().split("-")[0]
    _this_run.language = st.session_state["_language"] = wanted or (browser if browser in LANGUAGES else "en")


def current() -> Language:
    language: Language = getattr(_this_run, "language", None) or st.session_state.get("_language", "en")
    return language


def _current_catalogue() -> dict[str, str]:
    # Outside a page, as in a job or a test, there is no visitor whose language could apply.
    return catalogue(current()) if hasattr(_this_run, "language") or is_serving_a_page() else {}
