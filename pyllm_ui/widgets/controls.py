"""One function for each kind of control. A control's range, step and labels come from its option's declaration."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from pyllm_core.spec.config import FFNConfig
from pyllm_core.spec.repair import divisors, head_choices
from pyllm_core.text.translation import _
from pyllm_ui.state import link, schema, session
from pyllm_ui.state.schema import B
from pyllm_ui.state.session import value as _value
from pyllm_ui.widgets.binding import draw


def _choices(key: str, choices: Sequence[Any] | Mapping[Any, str] | None) -> dict[str, Any]:
    """Return a widget's `options` and `format_func`. By default it offers all that the key allows."""
    if not isinstance(choices, Mapping):
        declared = schema.declared(key)
        choices = {value: declared.name_of(value) for value in choices or schema.allowed(key).choices}
        if link.AUTO in choices and link.AUTO not in declared.names:
            choices[link.AUTO] = _("auto")
    return {"options": list(choices), "format_func": choices.get}


def select(key: str, choices: Sequence[Any] | Mapping[Any, str] | None = None, **keywords: Any) -> None:
    shown = keywords.pop("shown", link.AUTO if _value(key) is None else _value(key))
    names = _choices(key, choices)
    index = names["options"].index(shown) if shown in names["options"] else None
    # Without a filter, a tap opens the list and not the phone's keyboard.
    draw(st.selectbox, key, shown, index=index, filter_mode=None, **names, **keywords)


def segments(key: str, choices: Mapping[Any, str] | None = None, shown: Any = None) -> None:
    # Pills wrap more neatly on a phone, and suit the longer row of views.
    widget = st.pills if key == "view" else st.segmented_control
    shown = shown or _value(key)
    draw(
        widget,
        key,
        shown,
        default=shown,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **_choices(key, choices),
    )


def pills(key: str, choices: Sequence[Any] | None = None, **keywords: Any) -> None:
    names = _choices(key, choices)
    shown = [choice for choice in names["options"] if choice in _value(key)]
    if set(st.session_state.get(key, ())) == set(shown):
        shown = st.session_state.get(key, shown)
    draw(st.pills, key, shown, default=shown, selection_mode="multi", wrap=True, **names, **keywords)


def toggle(key: str, label: str | None = None, **keywords: Any) -> None:
    is_on = bool(_value(key))
    draw(st.toggle, key, is_on, label, value=is_on, wrap=True, **keywords)


def _range(key: str) -> dict[str, Any]:
    rule = schema.allowed(key)
    assert rule.bounds is not None
    low, high = map(int if rule.whole else float, rule.bounds)
    return {"min_value": low, "max_value": high, "step": schema.declared(key).step}


def _in_use(key: str) -> Any:
    """Return a key's value. While the FFN's width is set outright, the expansion is the one that this amounts to."""
    if key.removeprefix(B) == "expansion":
        side = key.removesuffix("expansion")
        ffn = FFNConfig.pick({name: _value(side + name) for name in ("ffn", "expansion", "hidden")})
        if ffn.hidden:
            return float(f"{ffn.expansion_in_use(_value(side + 'n_embed')):.4g}")
    return _value(key)


def number(key: str, shown: float | None = None, **keywords: Any) -> None:
    rule, value = schema.allowed(key), _in_use(key) if shown is None else shown
    assert rule.bounds is not None
    low, high = rule.bounds
    if value is not None:
        value, low, high = float(value), min(low, value), max(high, value)
    if rule.optional:
        keywords = {"placeholder": _("auto")} | keywords
    # Whole numbers are read as floats too: Streamlit's integer field takes 1e3 for 1, and 2.5 for 2.
    draw(
        st.number_input,
        key,
        value,
        value=None if rule.optional else value,
        min_value=float(low),
        max_value=float(high),
        step=float(schema.declared(key).step),
        format="%.0f" if rule.whole else "%g",
        **keywords,
    )


def _large_count(key: str, **keywords: Any) -> None:
    """Draw a text field, since a browser's number field would drop the k of 8k."""
    shown = "" if _value(key) is None else f"{_value(key):,}"
    placeholder = _("auto") if schema.allowed(key).optional else None
    draw(st.text_input, key, shown, value=shown, placeholder=placeholder, autocomplete="off", **keywords)


def text(key: str, label: str) -> None:
    draw(st.text_area, key, _value(key), label, value=_value(key), max_chars=schema.allowed(key).length, height=96)


def slider(key: str, shown: float | None = None, **keywords: Any) -> None:
    value = _value(key) if shown is None else shown
    draw(st.slider, key, value, value=value, **_range(key) | keywords)


def _head_counts(key: str) -> list[Any]:
    """Return the choices for `heads` or `kv_heads`: those that fit the other settings of the same design."""
    side = B if key.startswith(B) else ""
    if key.endswith("kv_heads"):
        return [link.AUTO, *divisors(_value(f"{side}heads"))]
    if _value(f"{side}head_size"):
        return sorted({*range(1, 129), _value(key)})
    return head_choices(_value(f"{side}n_embed"), _value(f"{side}rope"))


def option(key: str, **keywords: Any) -> None:
    """Draw the kind of control that the option's declaration calls for.

    Pass `twin=True` for a second control of an option that also has one in the sidebar.
    """
    allowed = schema.allowed(key)
    if key.removeprefix(B) in ("heads", "kv_heads"):
        select(key, _head_counts(key), **keywords)
    elif allowed.many:
        pills(key, **keywords)
    elif allowed.choices:
        select(key, **keywords)
    elif allowed.switch and allowed.optional:
        select(key, [link.AUTO, True, False], **keywords)
    elif allowed.switch:
        toggle(key, **keywords)
    elif schema.declared(key).large:
        _large_count(key, **keywords)
    else:
        number(key, **keywords)


def twin_slider(key: str, stops: Sequence[float]) -> None:
    """Draw a slider beside a chart, for an option whose own control is in the sidebar."""
    value = _in_use(key)
    stops = sorted({*stops, value})
    draw(st.select_slider, key, value, twin=True, value=value, options=stops, format_func="{:g}".format)


def shortcut(label: str, key: str, **changes: Any) -> None:
    """Draw a button that sets some options."""
    if session.shows("options") and not any(map(session.is_fixed, changes)):
        st.button(label, key=key, on_click=partial(session.update, **changes), type="primary")
