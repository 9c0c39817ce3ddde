"""Warnings about bad values in a link or a field. They name the key and never repeat the text that was given."""

import streamlit as st

from pyllm_core.text.translation import N_, _
from pyllm_ui.state import link, schema, session
from pyllm_ui.state.schema import B

_CLASHES = {
    "heads": N_("it must divide `n_embed`, and with RoPE leave an even head size"),
    "kv_heads": N_("it must divide `heads`"),
    "rope": N_("it needs an even head size"),
    "token": N_("it must be less than `tokens`"),
    "head": N_("it must be less than `heads`"),
    "top_k": N_("it must not exceed `experts`"),
    **dict.fromkeys(("dense_layers", "full_layers"), N_("it must not exceed `layers`")),
}


def _takes(key: str) -> str:
    rule = schema.allowed(key)
    if rule.length:
        return _("text of at most {length:,} characters", length=rule.length)
    words = list(rule.choices)
    if rule.switch:
        words += ["true", "false"]
    if rule.optional:
        words += [link.AUTO]
    forms = [f"`{word}`" for word in words]
    if rule.bounds:
        low, high = (f"{end:,.0f}" if rule.whole else f"{end:g}" for end in rule.bounds)
        span = N_("a whole number from {low} to {high}") if rule.whole else N_("a number from {low} to {high}")
        forms.insert(0, _(span, low=low, high=high))
    return _(", ").join(forms)


def _describe(problem: link.Problem) -> str:
    key = problem.key
    match problem.kind:
        case "value":
            return _("The value of `{key}` was ignored. It takes: {takes}.", key=key, takes=_takes(key))
        case "typed":
            return _(
                "“{field}” keeps its value, because it takes: {takes}.", field=schema.label(key), takes=_takes(key)
            )
        case "clash":
            value = link.as_text(session.value(key))
            return _("`{key}` is now {value}: {rule}.", key=key, value=value, rule=_(_CLASHES[key.removeprefix(B)]))
        case "spelling":
            return _("An unknown key was ignored. Did you mean `{key}`?", key=key)
        case "version":
            return _(
                "`v` should be {version}, the only format this release reads; it was read as that.",
                version=link.VERSION,
            )


def show() -> None:
    for problem in session.visit().problems:
        st.warning(_describe(problem), icon=":material/edit_off:" if problem.kind == "typed" else ":material/link_off:")
