"""Charts of a whole model's parameters, FLOPs and memory."""

from collections.abc import Mapping
from typing import Any

from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart, axis
from pyllm_core.plots.palette import COLOURS, faded
from pyllm_core.spec import ModelConfig, Part, by_component, forward_flops, summed
from pyllm_core.spec.sizing import Term
from pyllm_core.text import labels
from pyllm_core.text.translation import _

GIB = 2**30


def components(title: str, rows: Mapping[str, Mapping[Any, int]]) -> Chart:
    """Draw bars of parameters, each divided by component."""
    billions = max(sum(row.values()) for row in rows.values()) >= 10**9
    unit, x = (1e9, _("Parameters, in billions")) if billions else (1e6, _("Parameters, in millions"))
    series = [
        (_(label), [row.get(name, 0) / unit for row in rows.values()], COLOURS[name])
        for name, label in labels.COMPONENTS.items()
        if any(name in row for row in rows.values())
    ]
    return elements.stacked_bars(title, x, list(rows), *series)


def totals(parts: list[Part]) -> Chart:
    used = {name: sum(part.active for part in parts if part.component == name) for name in by_component(parts)}
    return components(
        _("All parameters, and those that a token uses"), {_("Total"): by_component(parts), _("Active"): used}
    )


def _contexts(context: int) -> list[int]:
    return sorted({*(2**power for power in range(7, 18)), context})


def _context_axis() -> dict[str, object]:
    return axis(_("Context length, in tokens"), type="log", tickvals=[4**power for power in range(13)], tickformat=",d")


def _marked(x: float) -> list[dict[str, object]]:
    return [
        {
            "type": "line",
            "x0": x,
            "x1": x,
            "y0": 0,
            "y1": 1,
            "yref": "paper",
            "line": {"color": COLOURS["dropout"], "dash": "dash", "width": 3},
        }
    ]


def flops_by_context(model: ModelConfig, context: int) -> Chart:
    contexts = _contexts(context)
    shares = [
        {term.name: term.value / summed(terms) for term in terms}
        for terms in (forward_flops(model, n) for n in contexts)
    ]
    traces = [
        elements.line(
            contexts,
            [each[name] for each in shares],
            _(labels.TERMS[name][0]),
            colour := COLOURS[labels.TERMS[name][1]],
            width=1,
            stackgroup="all",
            fillcolor=faded(colour, 0.75),
        )
        for name in shares[0]
    ]
    y = axis(_("Share of the FLOPs"), tickformat=".0%", range=[0, 1])
    return elements.chart(_("Where the FLOPs go as context grows"), traces, _context_axis(), y, shapes=_marked(context))


def memory(uses: Mapping[str, list[Term]], card: float) -> Chart:
    sizes = [{term.name: term.value / GIB for term in terms} for terms in uses.values()]
    series = [
        (_(label), [each.get(name, 0) for each in sizes], COLOURS[colour])
        for name, (label, colour) in labels.TERMS.items()
        if any(name in each for each in sizes)
    ]
    title = _("Memory; the dashed line is {card:,g} GiB", card=card)
    return elements.stacked_bars(title, "GiB", list(uses), *series, shapes=_marked(card))
