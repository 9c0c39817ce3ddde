"""Notes about sizes that the visitor may not have meant: assumed by an import, or left behind by the width."""

from functools import partial
from typing import get_args

import streamlit as st

from pyllm_core.spec.importing import MainSize
from pyllm_core.text.translation import _
from pyllm_ui.state import schema, session
from pyllm_ui.state.following import FFN_WIDTHS, in_proportion


def assumed_sizes_note() -> None:
    """Name the sizes that an imported file did not state, for as long as they keep their assumed values."""
    options, start = session.visit().options, session.start()
    keys = [key for key in get_args(MainSize) if key in options["assumed"] and options[key] == start[key]]
    if not (keys and options["imported"]):
        return
    block = session.state().design.block
    in_use = options | {"hidden": block.hidden, "kv_heads": block.attention.shape(block.n_embed)[1]}
    note = _(
        "The config.json does not state these sizes under the keys that its model type uses, so the type's defaults "
        "were assumed: {sizes}. Check them, since every count depends on them.",
        sizes=_(", ").join(f"{schema.label(key)} = {in_use[key]:,}" for key in keys),
    )
    st.warning(note, icon=":material/help:")


def fixed_sizes_note() -> None:
    """After a change of width, name the sizes that did not follow it."""
    options, start = session.visit().options, session.start()
    if options["n_embed"] == start["n_embed"]:
        return
    following = {key: in_proportion(start, key, options["n_embed"]) for key in FFN_WIDTHS if options[key]}
    fixed = {key: width for key, width in following.items() if width != options[key] and (width or key == "hidden")}
    if options["head_size"] and options["heads"] * options["head_size"] != options["n_embed"]:
        fixed["head_size"] = None
    if not fixed:
        return
    sizes = _(", ").join(f"{schema.label(key)} = {options[key]:,}" for key in fixed)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(_("These sizes are fixed, and do not follow the width: {sizes}.", sizes=sizes), width="content")
        if session.shows("options"):
            release = partial(session.update, **fixed)
            st.button(_("Let them follow"), key="follow_width", size="small", on_click=release)


def moved_heads_note() -> None:
    """Say so while the width keeps the visitor from having the heads that they chose."""
    if wanted := session.visit().unmet.get("heads"):
        note = _(
            "{wanted} heads do not fit this width, so the block has {heads} for now.",
            wanted=wanted,
            heads=session.value("heads"),
        )
        st.caption(note)
