"""Widgets bound to link keys. A widget's key is its link key, and its range is that of the config's field.

Every widget has its present value as its default. Streamlit sends an assigned value only once, and a widget that is
still loading on a slow link misses it. It then starts from its default, and reports that as the visitor's choice.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import streamlit as st

from pyllm_core.spec.config import FFNConfig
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
    "tokens": 8, "lr": 0.001, "race_width": 16, "race_tokens": 8, "race_dropout": 0.05,
}  # fmt: skip
# People write these as 8k or 1M. A browser's number field drops the letter, so they are text fields.
_LARGE_COUNTS = ("context", "positions", "window", "vocab", "steps", "train_bytes")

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
            session.replace(session.state(), [link.Problem(key, "value")])
            return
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
    names = _names(key, choices)
    index = names["options"].index(shown) if shown in names["options"] else None
    # Without a filter, a tap opens the list and not the phone's keyboard.
    _draw(st.selectbox, key, shown, index=index, filter_mode=None, **names, **keywords)


def segments(key: str, choices: Mapping[Any, str] | None = None, shown: Any = None) -> None:
    # Pills wrap more neatly on a phone, and suit the longer row of views.
    widget = st.pills if key == "view" else st.segmented_control
    shown = shown or _value(key)
    _draw(
        widget,
        key,
        shown,
        default=shown,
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
    _draw(st.pills, key, shown, default=shown, selection_mode="multi", wrap=True, **names, **keywords)


def toggle(key: str, label: str | None = None, **keywords: Any) -> None:
    is_on = bool(_value(key))
    _draw(st.toggle, key, is_on, label, value=is_on, wrap=True, **keywords)


def _range(key: str) -> dict[str, Any]:
    rule = link.allowed(key)
    assert rule.bounds is not None
    low, high = map(int if rule.whole else float, rule.bounds)
    return {"min_value": low, "max_value": high}


def _in_use(key: str) -> Any:
    """Return a key's value. While the FFN's width is set outright, the expansion is the one that this amounts to."""
    if key.removeprefix(B) == "expansion":
        side = key.removesuffix("expansion")
        ffn = FFNConfig.pick({name: _value(side + name) for name in ("ffn", "expansion", "hidden")})
        if ffn.hidden:
            return float(f"{ffn.expansion_in_use(_value(side + 'n_embed')):.4g}")
    return _value(key)


def number(key: str, step: float = 1, shown: float | None = None, **keywords: Any) -> None:
    rule, value = link.allowed(key), _in_use(key) if shown is None else shown
    assert rule.bounds is not None
    low, high = rule.bounds
    if value is not None:
        value, low, high = float(value), min(low, value), max(high, value)
    if rule.optional:
        keywords = {"placeholder": _("auto")} | keywords
    # Whole numbers are read as floats too: Streamlit's integer field takes 1e3 for 1, and 2.5 for 2.
    _draw(
        st.number_input,
        key,
        value,
        value=None if rule.optional else value,
        min_value=float(low),
        max_value=float(high),
        step=float(step),
        format="%.0f" if rule.whole else "%g",
        **keywords,
    )


def _large_count(key: str, **keywords: Any) -> None:
    shown = "" if _value(key) is None else f"{_value(key):,}"
    placeholder = _("auto") if link.allowed(key).optional else None
    _draw(st.text_input, key, shown, value=shown, placeholder=placeholder, autocomplete="off", **keywords)


def text(key: str, label: str) -> None:
    _draw(st.text_area, key, _value(key), label, value=_value(key), max_chars=link.allowed(key).length, height=96)


def slider(key: str, step: float = 1, shown: float | None = None, **keywords: Any) -> None:
    value = _value(key) if shown is None else shown
    _draw(st.slider, key, value, value=value, step=step, **_range(key) | keywords)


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
    elif key.removeprefix(B) in _LARGE_COUNTS:
        _large_count(key, **keywords)
    else:
        number(key, _STEPS.get(key.removeprefix(B), 1), **keywords)


def twin_slider(key: str, stops: Sequence[float]) -> None:
    """A handy second control, beside a chart, for an option whose own control is in the sidebar."""
    value = _in_use(key)
    stops = sorted({*stops, value})
    _draw(st.select_slider, key, value, twin=True, value=value, options=stops, format_func="{:g}".format)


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
