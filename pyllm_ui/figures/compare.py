"""Charts of two designs, or of all FFN variants, side by side."""

from collections.abc import Mapping, Sequence

from pyllm_core.experiments.comparison import Profile
from pyllm_core.experiments.summaries import Histogram
from pyllm_core.experiments.timing import Timing
from pyllm_core.spec.variants import VariantName
from pyllm_ui import charts, labels
from pyllm_ui.charts import Figure
from pyllm_ui.formats import number
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS, SERIES


def overlaid(title: str, histograms: Sequence[Histogram]) -> Figure:
    return charts.distribution(title, _("Value"), *zip(histograms, "AB", SERIES, strict=False))


def times(results: Sequence[Timing]) -> Figure:
    attention = (_("Attention"), [1000 * result.attention for result in results], COLOURS["attention"])
    ffn = ("FFN", [1000 * result.ffn for result in results], COLOURS["ffn"])
    title = _("Forward time on {device}", device=results[0].device.upper())
    return charts.stacked_bars(title, _("Milliseconds"), "AB", attention, ffn)


def ffn_outputs(profiles: Mapping[VariantName, Profile]) -> Figure:
    names, sizes = [_(labels.VALUES["ffn"][name]) for name in profiles], [each.mlp_out for each in profiles.values()]
    title = _("What each variant adds at init")
    return charts.labelled_bars(
        title, _("RMS of the FFN's output"), names, sizes, list(map(number, sizes)), [COLOURS["ffn"]] * len(sizes)
    )
