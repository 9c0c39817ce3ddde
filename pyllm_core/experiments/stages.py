"""What does the signal look like at each stage of the block, and what does each branch add?"""

from typing import TYPE_CHECKING, NamedTuple

from torch import Tensor
from torch.nn import functional as F

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.experiment import experiment
from pyllm_core.experiments.infrastructure.subject import prepare
from pyllm_core.experiments.infrastructure.summaries import Histogram, Stats, histograms, stats
from pyllm_core.frames import frame_of_records
from pyllm_core.spec import Setup

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class Stages(NamedTuple):
    """The statistics of each stage, in the order of the forward pass, and histograms of the input and output."""

    stats: dict[str, Stats]
    input: Histogram
    output: Histogram

    def to_frame(self) -> "DataFrame":
        """Return the statistics of each stage."""
        return frame_of_records("stage", self.stats)

    def plot(self) -> "Figure":
        return plots.as_figure(plots.block.rms_by_stage(self))


@experiment()
def block_stages(setup: Setup) -> Stages:
    """Measure the signal at each stage of one pass in eval mode."""
    seen = prepare(setup).trace()
    names = ["resid_pre", "attn_in", "attn_out", "resid_mid", "mlp_in", "mlp_hidden", "mlp_out", "resid_post"]
    if setup.block.norm.placement == "post":
        # There a branch reads the residual stream itself.
        names = [name for name in names if not name.endswith("_in")]
    return Stages(
        {name: stats(seen[name]) for name in names},
        *histograms(seen["resid_pre"], seen["resid_post"], trim=setup.trained),
    )


class Change(NamedTuple):
    """How an output differs from its input: the mean absolute difference, and the mean cosine of their tokens."""

    l1: float
    cosine: float


class Branches(NamedTuple):
    attention: Change
    ffn: Change
    block: Change
    attn_out: Histogram
    mlp_out: Histogram

    def to_frame(self) -> "DataFrame":
        """Return how much each half, and the whole block, changes the stream."""
        return frame_of_records("step", {"attention": self.attention, "ffn": self.ffn, "block": self.block})

    def plot(self) -> "Figure":
        return plots.as_figure(plots.block.added(self))


def change(before: Tensor, after: Tensor) -> Change:
    before, after = before.double(), after.double()
    cosine = F.cosine_similarity(before, after, dim=-1, eps=1e-100)
    return Change(float((after - before).abs().mean()), float(cosine.mean()))


@experiment()
def branches(setup: Setup) -> Branches:
    """Measure what attention and the FFN each add to the stream."""
    seen = prepare(setup).trace()
    pre, mid, post = seen["resid_pre"], seen["resid_mid"], seen["resid_post"]
    added = histograms(seen["attn_out"], seen["mlp_out"], trim=setup.trained)
    return Branches(change(pre, mid), change(mid, post), change(pre, post), *added)
