"""Binds a widget to a link key: the widget shows the key's value, and its changes go to the visitor's state.

Every widget has its present value as its default. Streamlit sends an assigned value only once, and a widget that is
still loading on a slow link misses it. It then starts from its default, and reports that as the visitor's choice.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import streamlit as st

from pyllm_ui.state import link, schema, session
from pyllm_ui.state.schema import B, Hideable
from pyllm_ui.text import language

MAIN_KEYS: tuple[Hideable, ...] = ("n_embed", "heads", "ffn")
"""The options whose controls stay at the top of the page."""

_in_page = ContextVar("in_page", default=False)


@contextmanager
def in_page(is_own: bool = True) -> Iterator[None]:
    """Mark the controls that are drawn within as the page's own, which a presenter can hide together."""
    token = _in_page.set(is_own)
    try:
        yield
    finally:
        _in_page.reset(token)


def _last_values() -> dict[str, Any]:
    """Return the value that each widget last showed or reported."""
    values: dict[str, Any] = st.session_state.setdefault("_last_values", {})
    return values


def _changed(key: str, widget_key: str, choices: Sequence[Any] | None) -> None:
    """Take a widget's new value into the visitor's state."""
    value, rule = st.session_state[widget_key], schema.allowed(key)
    # When a change of page cuts a run short, Streamlit forgets the old values and reports every widget as changed.
    if value == _last_values()[widget_key]:
        return
    _last_values()[widget_key] = value
    # A quick second click can bring a label from before the choices changed, which Streamlit passes on as it is.
    if choices is not None and any(each not in choices for each in (value if rule.many else [value])):
        return
    if key == "preset":
        session.load_preset(None if value == link.AUTO else value)
        return
    if key.removeprefix(B).startswith("drop_"):
        session.switch_dropout(key, value)
        return
    if rule.many:
        value = frozenset(value)
    elif rule.optional and value == link.AUTO:
        value = None
    elif value in (None, "") and not (rule.optional or rule.length):
        return  # An emptied field gets its last value back.
    elif rule.bounds:
        try:
            value = link.parse(key, link.as_text(value))
        except ValueError:
            session.replace(session.state(), [link.Problem(key, "typed")])
            return
    side = B if key.startswith(B) else ""
    session.update(**{key: value}, **{side + other: None for other in schema.declared(key).resets})


def label(key: str) -> str:
    """Return what a key's control is called, with its design's letter where the page has two designs."""
    if key.startswith(B):
        return f"B: {schema.label(key)}"
    return session.page().side + schema.label(key) if key in MAIN_KEYS else schema.label(key)


def _is_hidden(key: str) -> bool:
    if session.is_fixed(key):
        return True
    return _in_page.get() and not session.shows("views" if key == "view" else "options")


def draw(
    widget: Callable[..., Any], key: str, shown: Any, own_label: str | None = None, twin: bool = False, **keywords: Any
) -> None:
    """Draw a widget that shows the given value, and whose changes go to the link key."""
    if _is_hidden(key):
        return
    own = f"{key}_twin" if twin else key
    # The browser knows a choice by its label, which a change of language or of text can alter.
    wording = (language.current(), keywords["format_func"](shown) if widget is st.selectbox else None)
    last_wording = st.session_state.setdefault("_last_wording", {})
    # A field that may be empty cannot have its value as its default, so it is assigned on every run. The others are
    # not, since that would snatch back a slider in mid-drag.
    may_be_empty = widget is st.number_input and keywords["value"] is None
    if (
        may_be_empty
        or own not in st.session_state
        or st.session_state[own] != shown
        or last_wording.get(own) != wording
    ):
        st.session_state[own], last_wording[own] = shown, wording
    _last_values()[own] = shown
    widget(
        own_label or label(key),
        key=own,
        on_change=_changed,
        args=(key, own, keywords.get("options")),
        **keywords,
    )
