"""How do designs differ on the same input, with the same weights wherever their shapes agree?"""

from functools import reduce
from math import nan
from typing import NamedTuple

from torch import Tensor

from pyllm_core.experiments.experiment import checkpoint, experiment
from pyllm_core.experiments.stages import Change, change
from pyllm_core.experiments.subject import prepare
from pyllm_core.experiments.summaries import Histogram, histograms, stats
from pyllm_core.spec import VARIANTS, BlockConfig, Cost, Setup, at_budget, block_parts, estimate, total
from pyllm_core.spec.variants import VariantName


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
    """Each field has A's and B's. `gap` is B's output against A's, where they have the same width."""

    profiles: tuple[Profile, ...]
    hidden: tuple[Histogram, ...]
    output: tuple[Histogram, ...]
    gap: Change | None


def _both(setup: Setup, other: BlockConfig) -> Cost:
    a, b = estimate(setup), estimate(Setup(block=other, run=setup.run))
    return Cost(a.memory + b.memory, a.flops + b.flops)


@experiment(_both)
def contrast(setup: Setup, other: BlockConfig) -> Contrast:
    a, b = (prepare(Setup(block=block, run=setup.run)).trace() for block in (setup.block, other))
    hidden, output = (histograms(a[name], b[name]) for name in ("mlp_hidden", "resid_post"))
    gap = change(a["resid_post"], b["resid_post"]) if setup.block.n_embed == other.n_embed else None
    return Contrast((_profile(a), _profile(b)), hidden, output, gap)


def variants_at_budget(block: BlockConfig) -> dict[VariantName, BlockConfig]:
    budget = total(block_parts(block))
    return {name: at_budget(block.replace(ffn=name), budget) for name in VARIANTS}


def _each(setup: Setup) -> list[Setup]:
    return [Setup(block=block, run=setup.run) for block in variants_at_budget(setup.block).values()]


@experiment(lambda setup: reduce(Cost.then, map(estimate, _each(setup))))
def variant_profiles(setup: Setup) -> dict[VariantName, Profile]:
    """Every FFN variant at this block's parameter budget."""
    profiles = {}
    for index, each in enumerate(_each(setup)):
        checkpoint(index / len(VARIANTS))
        profiles[each.block.ffn.variant] = _profile(prepare(each).trace())
    return profiles
