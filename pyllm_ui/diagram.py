"""The block as a diagram, with the shape and RMS of each stage."""

from html import escape

import streamlit as st

from pyllm_core.experiments.summaries import Stats
from pyllm_core.spec import BlockConfig
from pyllm_ui import labels
from pyllm_ui.formats import number, shape
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS


def show(block: BlockConfig, stages: dict[str, Stats]) -> None:
    norm = labels.VALUES["norm"][block.norm.kind]
    titles = {"attn_in": norm, "mlp_in": norm, "mlp_hidden": _(labels.VALUES["ffn"][block.ffn.variant])}

    def box(name: str) -> str:
        (title, component), stats = labels.STAGES[name], stages[name]
        broken = " · " + _("{count:,} non-finite", count=stats.non_finite) if stats.non_finite else ""
        return (
            f'<div class="stage" style="--colour:{COLOURS[component]}"><b>{escape(titles.get(name) or _(title))}</b>'
            f"<span>{shape(stats.shape)}</span><span>RMS <em>{number(stats.rms)}</em>{broken}</span></div>"
        )

    def branch(*names: str) -> str:
        boxes = "".join(box(name) for name in names if name in stages)
        after = f'<div class="after" style="--colour:{COLOURS["norms"]}">{norm}</div>' * (
            block.norm.placement == "post"
        )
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
