"""Design B of the Compare page: its controls, how it differs from A, and matching its budget to A's."""

from functools import partial
from typing import Any

import streamlit as st

from pyllm_core.frames import frame
from pyllm_core.spec import ModelConfig, Part, block_flops, forward_flops, summed, total
from pyllm_core.text.translation import _
from pyllm_ui.features import presets
from pyllm_ui.state import link, schema, session
from pyllm_ui.state.following import MATCH, MATCH_TOLERANCE, parts_in_scope, width_matching_a
from pyllm_ui.state.naming import design_name
from pyllm_ui.state.schema import B_KEYS, B, b_options
from pyllm_ui.widgets import controls, tables
from pyllm_ui.widgets.tables import Column

_AT_HAND = ("preset", "n_embed", "heads", "ffn")


def model() -> ModelConfig:
    return ModelConfig.pick(b_options(session.visit().options))


def parts(design: ModelConfig) -> list[Part]:
    return parts_in_scope(design, session.state().display.scope)


def flops(design: ModelConfig) -> int:
    whole, tokens = session.state().display.scope == "model", session.state().run.tokens
    return summed(forward_flops(design, tokens)) if whole else block_flops(design.block, tokens, design.traits)


def _title(key: str) -> str:
    return f"Dropout · {schema.label(key)}" if key.startswith("drop_") else schema.label(key)


def show_controls() -> None:
    if not session.shows("options"):
        return
    with st.container(key="b_controls", horizontal=True, vertical_alignment="bottom"):
        choices = {link.AUTO: _("Based on A")} | presets.titles()
        if preset := session.value(f"{B}preset"):
            choices[preset] = design_name(b_options(session.visit().options))
        controls.select(f"{B}preset", choices)
        controls.option(f"{B}n_embed")
        controls.option(f"{B}heads")
        controls.select(f"{B}ffn")
        with st.popover(_("More for B"), key="more_for_b"):
            names = {key: _title(key) for key in B_KEYS if key not in _AT_HAND}
            key = st.selectbox(
                _("Setting"), list(names), list(names).index("norm"), names.__getitem__, key="setting_of_b"
            )
            controls.option(B + (key if key in names else "norm"))
            st.button(
                _("Make B the same as A"),
                key="reset_b",
                icon=":material/undo:",
                on_click=partial(session.update, b_preset=None),
            )


def _written(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    names = schema.declared(key).names
    if isinstance(value, frozenset):
        return _(", ").join(_(names[each]) for each in sorted(value)) or _("None")
    if value is None:
        return _("None")
    if value in names:
        return _(names[value])
    return f"{value:,.12g}"


def _settings_in_use(design: ModelConfig, whole_model: bool) -> dict[str, Any]:
    """Return the design's settings as they take effect: automatic ones worked out, and idle ones as None."""
    block = design.block
    _heads, kv_heads, head_size = block.attention.shape(block.n_embed)
    settings = design.options() if whole_model else block.options() | design.traits.options()
    settings |= {"hidden": block.hidden, "ffn_bias": block.ffn.has_bias, "kv_heads": kv_heads, "head_size": head_size}
    settings |= {f"drop_{site}": rate for site, rate in block.dropout.rates().items()}
    # These act only through the hidden width and the rate at each site.
    for key in ("expansion", "multiple_of", "dropout"):
        del settings[key]
    for key in settings:
        if (needed := schema.declared(key).needs) and not settings[needed]:
            settings[key] = None
    return settings


def differences() -> None:
    whole_model = session.state().display.scope == "model"
    a, b = (_settings_in_use(design, whole_model) for design in (session.state().design, model()))
    # A setting that is idle on one side and off on the other is no difference.
    differing = [key for key in a if a[key] != b[key] and (a[key] or b[key])]
    if differing:
        settings = frame(
            {"setting": map(_title, differing)},
            a=[_written(key, a[key]) for key in differing],
            b=[_written(key, b[key]) for key in differing],
        )
        columns = {"setting": Column(_("Setting")), "a": Column("A", str), "b": Column("B", str)}
        tables.table("differences", _("What differs"), settings, columns)
    elif whole_model:
        st.markdown(_("A and B are the same design. Change one of B's settings above."))
    else:
        st.markdown(_("A and B have the same block. Change one of B's settings above."))


def match_button() -> None:
    b, width = model(), width_matching_a(session.visit().options)
    if width is None:
        note = _(
            "No hidden width brings B within {tolerance:.0%} of A's {budget:,} parameters. "
            "With a single hidden unit, B has {least:,}.",
            tolerance=MATCH_TOLERANCE,
            budget=total(parts(session.state().design)),
            least=total(parts(b.replace(hidden=1))),
        )
        st.markdown(note)
        if MATCH in session.visit().unmet:
            st.markdown(_("B has its own width for now, and will be matched again as soon as that is possible."))
    elif width != b.block.hidden:
        label = _("Match B's budget to A's: hidden width {width:,}", width=width)
        controls.shortcut(label, "match", **{f"{B}hidden": width})
    elif dict(session.state().b).get("hidden"):
        st.markdown(_("B's hidden width is matched to A's budget, and stays matched as you change either design."))
    else:
        st.markdown(_("No hidden width brings B's budget nearer to A's."))
