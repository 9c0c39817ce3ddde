"""Charts of parameter counts."""

import numpy as np

from pyllm_core.spec import BlockConfig, Part, by_component, ffn_share, gated_budget
from pyllm_core.spec.config import Traits
from pyllm_ui import charts, labels
from pyllm_ui.charts import Figure, axis
from pyllm_ui.formats import percent, signed_percent
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS

_INK = "#10141a"


def _lighter(colour: str) -> str:
    return "#" + bytes((channel * 3 + 255 * 2) // 5 for channel in bytes.fromhex(colour[1:])).hex()


def pie(parts: list[Part], title: str, tensors: bool = True) -> Figure:
    """Components in the inner ring and, if asked for, their tensors in the outer one."""
    components = by_component(parts)
    slices = [("all", "", _("All"), sum(components.values()), "rgba(0,0,0,0)")]
    slices += [(name, "all", _(labels.COMPONENTS[name]), count, COLOURS[name]) for name, count in components.items()]
    for part in parts if tensors else ():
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
    return charts.figure(title, [trace], uniformtext={"minsize": 11, "mode": "hide"})


def shares_at(block: BlockConfig, traits: Traits, gated: bool, expansions: list[float]) -> list[float]:
    variant = block.replace(ffn="swiglu" if gated else "gelu", hidden=None)
    return [ffn_share(variant.replace(expansion=expansion), traits) for expansion in expansions]


def share_by_expansion(block: BlockConfig, traits: Traits) -> Figure:
    here = block.ffn.expansion_in_use(block.n_embed)
    expansions = sorted({*(step * max(8.0, min(here, 1024)) / 32 for step in range(1, 33)), block.ffn.expansion})
    share = ffn_share(block, traits)
    traces = [
        charts.line(expansions, shares_at(block, traits, False, expansions), _("Plain"), COLOURS["ffn"]),
        charts.line(
            expansions, shares_at(block, traits, True, expansions), _("Gated, after rounding"), COLOURS["stream"], "dot"
        ),
        charts.you_are_here(here, share, percent(share), COLOURS["ffn"]),
    ]
    y = axis(_("FFN share of the block's weights"), tickformat=".0%", range=[0, 1])
    return charts.figure(_("FFN share against expansion"), traces, _("Expansion"), y)


def overshoot_by_width(block: BlockConfig) -> Figure:
    rule = block.ffn.replace(hidden=None)
    widths = sorted(
        {*np.geomspace(min(96, block.n_embed), max(8192, block.n_embed), 400).astype(int).tolist(), block.n_embed}
    )
    here = gated_budget(block.n_embed, block.ffn).overshoot
    traces = [
        charts.line(widths, [gated_budget(d, rule).overshoot for d in widths], _("The rule"), COLOURS["ffn"], width=2),
        charts.you_are_here(block.n_embed, here, signed_percent(here), COLOURS["stream"]),
    ]
    x = axis("n_embed", type="log", tickvals=[2**k for k in range(25)], tickformat=",d")
    return charts.figure(
        _("Cost of rounding, by width"), traces, x, axis(_("Over the plain budget"), tickformat="+.0%")
    )
