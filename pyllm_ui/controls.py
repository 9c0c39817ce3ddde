"""Widgets bound to link keys. A widget's key is its link key, and its range is that of the config's field."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import streamlit as st

from pyllm_ui import labels, language, link, navigation, session
from pyllm_ui.language import _
from pyllm_ui.session import value as _value
from pyllm_ui.state import B, ViewName

# A new value of the key sets these others back to automatic: a width set outright, or a place in another text or model.
_RELEASES = {side + key: [f"{side}hidden"] for side in ("", B) for key in ("expansion", "multiple_of")} | {
    "text": ["position"],
    "model": ["position", "layer", "neuron"],
    "layer": ["neuron"],
    "step": ["guess"],
}
_STEPS = {
    "n_embed": 64, "hidden": 64, "multiple_of": 64, "shared_hidden": 64, "dense_hidden": 64, "head_size": 16,
    "expansion": 0.5, "init_scale": 0.5, "norm_eps": 1e-6, "rope_base": 10_000, "dropout": 0.05,
    "tokens": 8, "vocab": 1000, "positions": 512, "context": 1024,
    "steps": 100, "lr": 0.001, "race_width": 16, "race_tokens": 8, "race_dropout": 0.05, "train_bytes": 1000,
}  # fmt: skip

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
        session.update(**{key: value}, **dict.fromkeys(_RELEASES.get(key, ())))


def _side(key: str) -> str:
    if key.startswith(B):
        return "B: "
    return "A: " if navigation.current() == "compare" and key in ("n_embed", "heads", "ffn") else ""


def _draw(
    widget: Callable[..., Any], key: str, shown: Any, label: str | None = None, twin: bool = False, **keywords: Any
) -> None:
    if session.is_settled(key) or (_in_page.get() and not session.shows("views" if key == "view" else "options")):
        return
    own = f"{key}_twin" if twin else key
    # Assigning on every run would snatch back a slider in mid-drag. A change of language needs it, though:
    # the browser knows a choice by its label.
    drawn_in, now = st.session_state.setdefault("_drawn_in", {}), language.current()
    if own not in st.session_state or st.session_state[own] != shown or drawn_in.get(own) != now:
        st.session_state[own], drawn_in[own] = shown, now
    widget(
        label or _side(key) + _(labels.OPTIONS[key.removeprefix(B)]),
        key=own,
        on_change=_changed,
        args=(key, own, keywords.get("options")),
        **keywords,
    )


def _names(key: str, choices: Sequence[Any] | Mapping[Any, str] | None) -> dict[str, Any]:
    if not isinstance(choices, Mapping):
        known = {link.AUTO: _("auto")} | {
            value: _(text) for value, text in labels.VALUES.get(key.removeprefix(B), {}).items()
        }
        choices = {value: known.get(value, str(value)) for value in choices or link.allowed(key).choices}
    return {"options": list(choices), "format_func": choices.get}


def select(key: str, choices: Sequence[Any] | Mapping[Any, str] | None = None, **keywords: Any) -> None:
    shown = keywords.pop("shown", link.AUTO if _value(key) is None else _value(key))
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


def pills(key: str, choices: Sequence[Any] | None = None, **keywords: Any) -> None:
    names = _names(key, choices)
    shown = [choice for choice in names["options"] if choice in _value(key)]
    if set(st.session_state.get(key, ())) == set(shown):
        shown = st.session_state.get(key, shown)
    _draw(st.pills, key, shown, selection_mode="multi", wrap=True, **names, **keywords)


def toggle(key: str, label: str | None = None, **keywords: Any) -> None:
    _draw(st.toggle, key, bool(_value(key)), label, wrap=True, **keywords)


def _range(key: str) -> dict[str, Any]:
    rule = link.allowed(key)
    assert rule.bounds is not None
    low, high = map(int if rule.whole else float, rule.bounds)
    return {"min_value": low, "max_value": high}


def number(key: str, step: float = 1, **keywords: Any) -> None:
    rule = link.allowed(key)
    keywords = ({"value": None, "placeholder": _("auto")} if rule.optional else {}) | keywords
    keywords |= {"step": int(step)} if rule.whole else {"step": float(step), "format": "%g"}
    _draw(st.number_input, key, _value(key), **_range(key), **keywords)


def text(key: str, label: str) -> None:
    _draw(st.text_area, key, _value(key), label, max_chars=link.allowed(key).length, height=96)


def slider(key: str, step: float = 1, shown: float | None = None, **keywords: Any) -> None:
    _draw(st.slider, key, _value(key) if shown is None else shown, step=step, **_range(key) | keywords)


def fitting(key: str, **keywords: Any) -> None:
    """The kind of control that the key's values call for."""
    rule = link.allowed(key)
    if rule.many:
        pills(key, **keywords)
    elif rule.choices:
        select(key, **keywords)
    elif rule.switch and rule.optional:
        select(key, [link.AUTO, True, False], **keywords)
    elif rule.switch:
        toggle(key, **keywords)
    else:
        number(key, _STEPS.get(key.removeprefix(B), 1), **keywords)


def twin_slider(key: str, stops: Sequence[float]) -> None:
    """A handy second control, beside a chart, for an option whose own control is in the sidebar."""
    _draw(
        st.select_slider, key, _value(key), twin=True, options=sorted({*stops, _value(key)}), format_func="{:g}".format
    )


def shortcut(label: str, key: str, **changes: Any) -> None:
    """A button that sets some options."""
    if session.shows("options") and not any(map(session.is_settled, changes)):
        st.button(label, key=key, on_click=partial(session.update, **changes), type="primary")


def views() -> ViewName:
    """Tabs of which only the chosen one is computed. The first is the default."""
    names = {view: _(title) for view, title in navigation.PAGES[navigation.current()].views.items()}
    chosen = session.state().look.view or next(iter(names))
    segments("view", names, chosen)
    return chosen
