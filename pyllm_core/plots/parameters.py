"""Charts of parameter counts."""

import numpy as np

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis
from pyllm_core.plots.palette import COLOURS
from pyllm_core.spec import BlockConfig, Part, by_component, ffn_share, gated_budget
from pyllm_core.spec.config import Traits
from pyllm_core.text import labels
from pyllm_core.text.formats import percent, signed_percent
from pyllm_core.text.translation import _

_INK = "#10141a"


def _lighter(colour: str) -> str:
    return "#" + bytes((channel * 3 + 255 * 2) // 5 for channel in bytes.fromhex(colour[1:])).hex()


def pie(parts: list[Part], title: str, tensors: bool = True) -> Chart:
    """Draw components in the inner ring and, if asked for, their tensors in the outer one."""
    components = by_component(parts)
    slices = [("all", "", _("All"), sum(components.values()), "rgba(0,0,0,0)")]
    slices += [(name, "all", _(labels.COMPONENTS[name]), count, COLOURS[name]) for name, count in components.items()]
    if tensors:
        for part in parts:
            name = part.name.removeprefix(f"{part.component}.").removeprefix("attn.").removesuffix(".weight")
            slices.append((part.name, part.component, name, part.count, _lighter(COLOURS[part.component])))
    ids, parents, names, counts, colours = map(list, zip(*slices, strict=True))
    trace = {
        "type": "sunburst", "ids": ids, "parents": parents, "labels": [name.replace(" ", "<br>") for name in names],
        "sort": False,
        "values": [0 if name in parents else count / counts[0] for name, count in zip(ids, counts, strict=True)],
        "text": [percent(count / counts[0]) for count in counts], "hovertext": [f"{count:,}" for count in counts],
        "textinfo": "label+text", "hovertemplate": "%{label}<br>%{hovertext}<extra></extra>",
        "marker": {"colors": colours}, "leaf": {"opacity": 1}, "insidetextorientation": "horizontal",
        "insidetextfont": {"color": [COLOURS["stream"], *[_INK] * (len(ids) - 1)]}, "rotation": 90,
    }  # fmt: skip
    return elements.chart(title, [trace], uniformtext={"minsize": 11, "mode": "hide"})


def shares_at(block: BlockConfig, traits: Traits, gated: bool, expansions: list[float]) -> list[float]:
    """Return the FFN's share of the block's weights at each expansion, for a gated or a plain FFN."""
    variant = block.replace(ffn="swiglu" if gated else "gelu", hidden=None)
    return [ffn_share(variant.replace(expansion=expansion), traits) for expansion in expansions]


def share_by_expansion(block: BlockConfig, traits: Traits) -> Chart:
    here = block.ffn.expansion_in_use(block.n_embed)
    expansions = sorted({*(step * max(8.0, min(here, 1024)) / 32 for step in range(1, 33)), block.ffn.expansion})
    share = ffn_share(block, traits)
    traces = [
        elements.line(expansions, shares_at(block, traits, False, expansions), _("Plain"), COLOURS["ffn"]),
        elements.line(
            expansions, shares_at(block, traits, True, expansions), _("Gated, after rounding"), COLOURS["stream"], "dot"
        ),
        elements.you_are_here(here, share, percent(share), COLOURS["ffn"]),
    ]
    y = axis(_("FFN share of the block's weights"), tickformat=".0%", range=[0, 1])
    return elements.chart(_("FFN share against expansion"), traces, _("Expansion"), y)


def overshoot_by_width(block: BlockConfig) -> Chart:
    rule = block.ffn.replace(hidden=None)
    widths = sorted(
        {*np.geomspace(min(96, block.n_embed), max(8192, block.n_embed), 400).astype(int).tolist(), block.n_embed}
    )
    here = gated_budget(block.n_embed, block.ffn).overshoot
    traces = [
        elements.line(
            widths, [gated_budget(d, rule).overshoot for d in widths], _("The rule"), COLOURS["ffn"], width=2
        ),
        elements.you_are_here(block.n_embed, here, signed_percent(here), COLOURS["stream"]),
    ]
    x = axis("n_embed", type="log", tickvals=[2**k for k in range(25)], tickformat=",d")
    return elements.chart(
        _("Cost of rounding, by width"), traces, x, axis(_("Over the plain budget"), tickformat="+.0%")
    )
