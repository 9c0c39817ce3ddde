"""Charts of two designs, or of all FFN variants, side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isfinite
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from pyllm_core.plots import elements, sizing
from pyllm_core.plots.elements import Chart
from pyllm_core.plots.palette import COLOURS, SERIES
from pyllm_core.spec.variants import VARIANT_LABELS, VariantName
from pyllm_core.text.formats import number
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pyllm_core.experiments.comparison import Profile
    from pyllm_core.experiments.infrastructure.summaries import Histogram
    from pyllm_core.experiments.timing import Timing


def _wrapped(names: Sequence[str]) -> list[str]:
    """Break the designs' names into short lines, so that they leave room for the bars on a phone."""
    return ["<br>".join(map(elements.inert, wrap(name, 16, max_lines=4, placeholder="…"))) for name in names]


def sizes(names: Sequence[str], counts: Sequence[Mapping[Any, int]], whole_model: bool) -> Chart:
    title = _("Parameters in the whole model") if whole_model else _("Parameters in one block")
    return sizing.components(title, dict(zip(_wrapped(names), counts, strict=True)))


def overlaid(title: str, histograms: Sequence[Histogram], names: Sequence[str]) -> Chart:
    return elements.distribution(title, _("Value"), *zip(histograms, map(elements.inert, names), SERIES, strict=False))


def times(results: Sequence[Timing], names: Sequence[str]) -> Chart:
    attention = (_("Attention"), [1000 * result.attention for result in results], COLOURS["attention"])
    ffn = ("FFN", [1000 * result.ffn for result in results], COLOURS["ffn"])
    title = _("Forward time on {device}", device=results[0].device.upper())
    return elements.stacked_bars(title, _("Milliseconds"), _wrapped(names), attention, ffn)


def ffn_outputs(profiles: Mapping[VariantName, Profile]) -> Chart:
    names, sizes = [_(VARIANT_LABELS[name]) for name in profiles], [each.mlp_out for each in profiles.values()]
    title = _("What each variant adds at init")
    texts = [number(size) if isfinite(size) else _("overflows") for size in sizes]
    return elements.labelled_bars(
        title, _("RMS of the FFN's output"), names, sizes, texts, [COLOURS["ffn"]] * len(sizes)
    )
