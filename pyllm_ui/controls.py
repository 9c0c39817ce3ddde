"""Widgets bound to link keys. A widget's key is its link key, and its range is that of the config's field."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import streamlit as st

from pyllm_ui import labels, language, link, navigation, session
from pyllm_ui.language import _
from pyllm_ui.state import ViewName

# A new value of the key is meant to set the FFN's width, so it releases one that was set outright.
_SETS_WIDTH = ("expansion", "multiple_of")


_in_page = ContextVar("in_page", default=False)


@contextmanager
def in_page() -> Iterator[None]:
    """Controls drawn within are the page's own, which a presenter can hide together."""
    token = _in_page.set(True)
    try:
        yield
    finally:
        _in_page.reset(token)


def _changed(key: str, widget_key: str, choices: Sequence[Any] | None) -> None:
    value, rule = st.session_state[widget_key], link.allowed(key)
    # A quick second click can bring a label from before the choices changed, which Streamlit passes on as it is.
    if choices is not None and any(each not in choices for each in (value if rule.many else [value])):
        return
    if rule.many:
        value = frozenset(value)
    elif rule.optional and value == link.AUTO:
        value = None
    if key == "preset":
        session.load_preset(value)
    elif value is not None or rule.optional:
        session.update(**{key: value}, **({"hidden": None} if key in _SETS_WIDTH else {}))


def _draw(
    widget: Callable[..., Any], key: str, shown: Any, label: str | None = None, twin: bool = False, **keywords: Any
) -> None:
    if _in_page.get() and not session.shows("views" if key == "view" else "options"):
        return
    own = f"{key}_twin" if twin else key
    # Assigning on every run would snatch back a slider in mid-drag. A change of language needs it, though:
    # the browser knows a choice by its label.
    drawn_in, now = st.session_state.setdefault("_drawn_in", {}), language.current()
    if own not in st.session_state or st.session_state[own] != shown or drawn_in.get(own) != now:
        st.session_state[own], drawn_in[own] = shown, now
    widget(
        label or _(labels.OPTIONS[key]),
        key=own,
        on_change=_changed,
        args=(key, own, keywords.get("options")),
        **keywords,
    )


def _value(key: str) -> Any:
    return session.visit().options[key]


def _names(key: str, choices: Sequence[Any] | Mapping[Any, str] | None) -> dict[str, Any]:
    if not isinstance(choices, Mapping):
        known = {link.AUTO: _("auto")} | {value: _(text) for value, text in labels.VALUES.get(key, {}).items()}
        choices = {value: known.get(value, str(value)) for value in choices or link.allowed(key).choices}
    return {"options": list(choices), "format_func": choices.get}


def select(key: str, choices: Sequence[Any] | Mapping[Any, str] | None = None, **keywords: Any) -> None:
    shown = link.AUTO if _value(key) is None else _value(key)
    # Without a filter, a tap opens the list and not the phone's keyboard.
    _draw(st.selectbox, key, shown, filter_mode=None, **_names(key, choices), **keywords)


def segments(key: str, choices: Mapping[Any, str] | None = None, shown: Any = None) -> None:
    # Pills wrap more neatly on a phone, and suit the longer row of views.
    widget = st.pills if key == "view" else st.segmented_control
    _draw(
        widget,
        key,
        shown or _value(key),
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **_names(key, choices),
    )


def pills(key: str, choices: Sequence[Any] | None = None) -> None:
    names = _names(key, choices)
    shown = [choice for choice in names["options"] if choice in _value(key)]
    if set(st.session_state.get(key, ())) == set(shown):
        shown = st.session_state.get(key, shown)
    _draw(st.pills, key, shown, selection_mode="multi", wrap=True, **names)


def toggle(key: str, label: str | None = None) -> None:
    _draw(st.toggle, key, bool(_value(key)), label, wrap=True)


def _range(key: str) -> dict[str, Any]:
    rule = link.allowed(key)
    assert rule.bounds is not None
    low, high = map(int if rule.whole else float, rule.bounds)
    return {"min_value": low, "max_value": high}


def number(key: str, step: float = 1, **keywords: Any) -> None:
    rule = link.allowed(key)
    keywords |= {"value": None, "placeholder": _("auto")} if rule.optional else {}
    keywords |= {"step": int(step)} if rule.whole else {"step": float(step), "format": "%g"}
    _draw(st.number_input, key, _value(key), **_range(key), **keywords)


def slider(key: str, step: float = 1, shown: float | None = None, **keywords: Any) -> None:
    _draw(st.slider, key, _value(key) if shown is None else shown, step=step, **_range(key) | keywords)


def twin_slider(key: str, stops: Sequence[float]) -> None:
    """A handy second control, beside a chart, for an option whose own control is in the sidebar."""
    _draw(
        st.select_slider, key, _value(key), twin=True, options=sorted({*stops, _value(key)}), format_func="{:g}".format
    )


def shortcut(label: str, key: str, **changes: Any) -> None:
    """A button that sets some options."""
    if session.shows("options"):
        st.button(label, key=key, on_click=partial(session.update, **changes), type="primary")


def views() -> ViewName:
    """Tabs of which only the chosen one is computed. The first is the default."""
    names = {view: _(title) for view, title in navigation.PAGES[navigation.current()].views.items()}
    chosen = session.state().look.view or next(iter(names))
    segments("view", names, chosen)
    return chosen
