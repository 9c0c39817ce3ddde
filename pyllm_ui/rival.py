"""Design B of the Compare page: its controls, how it differs from A, and matching its budget to A's."""

from functools import partial
from typing import Any

import streamlit as st

from pyllm_core.spec import ModelConfig, Part, block_flops, block_parts, forward_flops, model_parts, summed, total
from pyllm_core.spec.counts import matching_width
from pyllm_ui import controls, gallery, labels, link, panels, session, tables
from pyllm_ui.language import _
from pyllm_ui.state import B_KEYS, B, b_options
from pyllm_ui.tables import Column

_AT_HAND = ("preset", "n_embed", "heads", "ffn")


def model() -> ModelConfig:
    return ModelConfig.pick(b_options(session.visit().options))


def parts(design: ModelConfig) -> list[Part]:
    whole = session.state().look.scope == "model"
    return model_parts(design) if whole else block_parts(design.block, design.traits)


def flops(design: ModelConfig) -> int:
    whole, tokens = session.state().look.scope == "model", session.state().run.tokens
    return summed(forward_flops(design, tokens)) if whole else block_flops(design.block, tokens, design.traits)


def _title(key: str) -> str:
    return "Dropout · " * key.startswith("drop_") + _(labels.OPTIONS[key])


def show_controls() -> None:
    if not session.shows("options"):
        return
    with st.container(key="b_controls", horizontal=True, vertical_alignment="bottom"):
        controls.select(f"{B}preset", {link.AUTO: _("Based on A")} | gallery.titles())
        controls.fitting(f"{B}n_embed")
        panels.heads_control(B)
        controls.select(f"{B}ffn")
        with st.popover(_("More for B"), key="more_for_b"):
            names = {key: _title(key) for key in B_KEYS if key not in _AT_HAND}
            key = st.selectbox(
                _("Setting"), list(names), list(names).index("norm"), names.__getitem__, key="setting_of_b"
            )
            controls.fitting(B + (key if key in names else "norm"))
            st.button(
                _("Make B the same as A"),
                key="reset_b",
                icon=":material/undo:",
                on_click=partial(session.update, b_preset=None),
            )


def _written(key: str, value: Any) -> str:
    names = {True: _("Yes"), False: _("No")} if isinstance(value, bool) else labels.VALUES.get(key, {})
    if isinstance(value, frozenset):
        return _(", ").join(_(names[each]) for each in sorted(value)) or _("None")
    return _("auto") if value is None else _(names[value]) if value in names else link.as_text(value)


def differences() -> None:
    designs = session.state().stack, model()
    a, b = (design.options() | {"hidden": design.block.hidden} for design in designs)
    rows = [(_title(key), _written(key, a[key]), _written(key, b[key])) for key in a if a[key] != b[key]]
    if rows:
        tables.table("differences", _("What differs"), [Column(_("Setting")), Column("A", str), Column("B", str)], rows)
    else:
        st.markdown(_("A and B are the same design. Change one of B's settings above."))


def match_button() -> None:
    b = model()
    width = matching_width(lambda hidden: total(parts(b.replace(hidden=hidden))), total(parts(session.state().stack)))
    if width != b.block.hidden:
        controls.shortcut(
            _("Match B's budget to A's: hidden width {width:,}", width=width), "match", **{f"{B}hidden": width}
        )
    else:
        st.markdown(_("No hidden width brings B's budget nearer to A's."))
