"""How do designs differ on the same input, with the same weights wherever their shapes agree?"""

from functools import reduce
from math import nan
from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import Histogram, histograms, stats
from pyllm_core.experiments.stages import Change, change
from pyllm_core.frames import frame_of_records
from pyllm_core.spec import VARIANTS, BlockConfig, Cost, Setup, at_budget, block_parts, estimate, total
from pyllm_core.spec.variants import VariantName
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class Profile(NamedTuple):
    """One eval pass in a few numbers: the share of zeros in the hidden layer, and the RMS at four stages.

    The RMS of a stage that overflowed is nan.
    """

    zeros: float
    hidden: float
    attn_out: float
    mlp_out: float
    output: float


def _profile(seen: dict[str, Tensor]) -> Profile:
    stages = [stats(seen[name]) for name in ("mlp_hidden", "attn_out", "mlp_out", "resid_post")]
    sizes = [nan if stage.non_finite else stage.rms for stage in stages]
    return Profile(float((seen["mlp_hidden"] == 0).double().mean()), *sizes)


class Contrast(NamedTuple):
    """Two designs, with A's value and then B's in each field. `gap` compares their outputs, if equally wide."""

    profiles: tuple[Profile, ...]
    hidden: tuple[Histogram, ...]
    output: tuple[Histogram, ...]
    gap: Change | None

    def to_frame(self) -> "DataFrame":
        """Return each design's profile."""
        return frame_of_records("design", dict(zip("AB", self.profiles, strict=True)))

    def plot(self) -> "Figure":
        return plots.as_figure(plots.compare.overlaid(_("The block's output"), self.output, "AB"))


def _both(setup: Setup, other: BlockConfig) -> Cost:
    a, b = estimate(setup), estimate(Setup(block=other, run=setup.run))
    return Cost(a.memory + b.memory, a.flops + b.flops)


@experiment(_both)
def contrast(setup: Setup, other: BlockConfig) -> Contrast:
    """Run the setup's block and the other one on the same input."""
    a, b = (prepare(Setup(block=block, run=setup.run)).trace() for block in (setup.block, other))
    hidden, output = (histograms(a[name], b[name]) for name in ("mlp_hidden", "resid_post"))
    gap = change(a["resid_post"], b["resid_post"]) if setup.block.n_embed == other.n_embed else None
    return Contrast((_profile(a), _profile(b)), hidden, output, gap)


class VariantProfiles(dict[VariantName, Profile]):
    """The profile of each FFN variant, by its name."""

    def to_frame(self) -> "DataFrame":
        """Return each variant's profile."""
        return frame_of_records("variant", self)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.compare.ffn_outputs(self))


def variants_at_budget(block: BlockConfig) -> dict[VariantName, BlockConfig]:
    """Return the block with each FFN variant, resized to keep its parameter count."""
    budget = total(block_parts(block))
    return {name: at_budget(block.replace(ffn=name), budget) for name in VARIANTS}


def _each(setup: Setup) -> list[Setup]:
    return [Setup(block=block, run=setup.run) for block in variants_at_budget(setup.block).values()]


@experiment(lambda setup: reduce(Cost.then, map(estimate, _each(setup))))
def variant_profiles(setup: Setup) -> VariantProfiles:
    """Run every FFN variant at this block's parameter budget."""
    profiles = VariantProfiles()
    for index, each in enumerate(_each(setup)):
        checkpoint(index / len(VARIANTS))
        profiles[each.block.ffn.variant] = _profile(prepare(each).trace())
    return profiles
