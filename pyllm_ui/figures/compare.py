"""Charts of two designs, or of all FFN variants, side by side."""

from collections.abc import Mapping, Sequence
from math import isfinite
from textwrap import wrap
from typing import Any

from pyllm_core.experiments.comparison import Profile
from pyllm_core.experiments.summaries import Histogram
from pyllm_core.experiments.timing import Timing
from pyllm_core.spec.variants import VariantName
from pyllm_ui import charts, labels
from pyllm_ui.charts import Figure
from pyllm_ui.figures import sizing
from pyllm_ui.formats import number
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS, SERIES


def _wrapped(names: Sequence[str]) -> list[str]:
    """Break the designs' names into short lines, so that they leave room for the bars on a phone."""
    return ["<br>".join(map(charts.inert, wrap(name, 16, max_lines=4, placeholder="…"))) for name in names]


def sizes(names: Sequence[str], counts: Sequence[Mapping[Any, int]], whole_model: bool) -> Figure:
    title = _("Parameters in the whole model") if whole_model else _("Parameters in one block")
    return sizing.components(title, dict(zip(_wrapped(names), counts, strict=True)))


def overlaid(title: str, histograms: Sequence[Histogram], names: Sequence[str]) -> Figure:
    return charts.distribution(title, _("Value"), *zip(histograms, map(charts.inert, names), SERIES, strict=False))


def times(results: Sequence[Timing], names: Sequence[str]) -> Figure:
    attention = (_("Attention"), [1000 * result.attention for result in results], COLOURS["attention"])
    ffn = ("FFN", [1000 * result.ffn for result in results], COLOURS["ffn"])
    title = _("Forward time on {device}", device=results[0].device.upper())
    return charts.stacked_bars(title, _("Milliseconds"), _wrapped(names), attention, ffn)


def ffn_outputs(profiles: Mapping[VariantName, Profile]) -> Figure:
    names, sizes = [_(labels.VALUES["ffn"][name]) for name in profiles], [each.mlp_out for each in profiles.values()]
    title = _("What each variant adds at init")
    texts = [number(size) if isfinite(size) else _("overflows") for size in sizes]
    return charts.labelled_bars(title, _("RMS of the FFN's output"), names, sizes, texts, [COLOURS["ffn"]] * len(sizes))
