"""What does the signal look like at each stage of the block, and what does each branch add?"""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional as F

from pyllm_core.experiments.experiment import experiment
from pyllm_core.experiments.subject import prepare
from pyllm_core.experiments.summaries import Histogram, Stats, histograms, stats
from pyllm_core.spec import Setup


class Stages(NamedTuple):
    """`stats` is in the order of the forward pass."""

    stats: dict[str, Stats]
    input: Histogram
    output: Histogram


@experiment()
def block_stages(setup: Setup) -> Stages:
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
    """Output against input: the mean absolute difference, and the cosine averaged over tokens."""

    l1: float
    cosine: float


class Branches(NamedTuple):
    attention: Change
    ffn: Change
    block: Change
    attn_out: Histogram
    mlp_out: Histogram


def change(before: Tensor, after: Tensor) -> Change:
    before, after = before.double(), after.double()
    cosine = F.cosine_similarity(before, after, dim=-1, eps=1e-100)
    return Change(float((after - before).abs().mean()), float(cosine.mean()))


@experiment()
def branches(setup: Setup) -> Branches:
    seen = prepare(setup).trace()
    pre, mid, post = seen["resid_pre"], seen["resid_mid"], seen["resid_post"]
    added = histograms(seen["attn_out"], seen["mlp_out"], trim=setup.trained)
    return Branches(change(pre, mid), change(mid, post), change(pre, post), *added)
