"""The block as a diagram, with the shape and RMS of each stage."""

from html import escape

import streamlit as st

from pyllm_core.experiments.infrastructure.summaries import Stats
from pyllm_core.plots.palette import COLOURS
from pyllm_core.spec import BlockConfig
from pyllm_core.spec.variants import VARIANT_LABELS
from pyllm_core.text import labels
from pyllm_core.text.formats import number, shape
from pyllm_core.text.translation import _


def show(block: BlockConfig, stages: dict[str, Stats]) -> None:
    norm = block.declared("norm").name_of(block.norm.kind)
    titles = {"attn_in": norm, "mlp_in": norm, "mlp_hidden": _(VARIANT_LABELS[block.ffn.variant])}

    def box(name: str) -> str:
        (title, component), stats = labels.STAGES[name], stages[name]
        broken = " · " + _("{count:,} non-finite", count=stats.non_finite) if stats.non_finite else ""
        return (
            f'<div class="stage" style="--colour:{COLOURS[component]}"><b>{escape(titles.get(name) or _(title))}</b>'
            f"<span>{shape(stats.shape)}</span><span>RMS <em>{number(stats.rms)}</em>{broken}</span></div>"
        )

    def branch(*names: str) -> str:
        boxes = "".join(box(name) for name in names if name in stages)
        after = ""
        if block.norm.placement == "post":
            after = f'<div class="after" style="--colour:{COLOURS["norms"]}">{norm}</div>'
        return f'<div class="branch{"" if block.residual else " no-skip"}"><div class="path">{boxes}</div></div>{after}'

    parts = [
        box("resid_pre"),
        branch("attn_in", "attn_out"),
        box("resid_mid"),
        branch("mlp_in", "mlp_hidden", "mlp_out"),
        box("resid_post"),
    ]
    label = _("Diagram of the block")
    st.html(f'<div class="diagram" role="group" aria-label="{label}">{"".join(parts)}</div>')
