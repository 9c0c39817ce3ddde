"""More inputs than the setup's one batch, for questions that a few tokens cannot settle."""

from collections.abc import Iterator

from torch import Tensor

from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.experiments.infrastructure.subject import LayerSetup, Subject
from pyllm_core.spec import Cost, Setup, estimate
from pyllm_core.spec.costs import passes_per_chunk


def batches_for(setup: Setup, tokens: int) -> int:
    """Return how many of the setup's batches it takes to cover the tokens."""
    return -(-tokens // (setup.run.batch * setup.run.tokens))


def chunks(setup: Setup, passes: int) -> Iterator[int]:
    """Split `passes` forward passes into even batches of bounded memory, reporting progress between them."""
    count = -(-passes // passes_per_chunk(setup))
    for index in range(count):
        checkpoint(index / count)
        yield passes * (index + 1) // count - passes * index // count


def sample(setup: Setup, subject: Subject, tokens: int, bias: float = 0.0) -> Iterator[dict[str, Tensor]]:
    """Yield traces over at least `tokens` fresh tokens, in sequences of the setup's length."""
    for size in chunks(setup, batches_for(setup, tokens)):
        yield subject.trace(subject.draw(size * len(subject.x)), mlp_pre=bias)


def sample_cost(setup: Setup, tokens: int) -> Cost:
    """Estimate the cost of sampling, with one more pass for the setup's own input.

    A trained layer's inputs also pass through the layers before it.
    """
    cost = estimate(setup, batches_for(setup, tokens) + 1)
    return Cost(cost.memory, cost.flops * (1 + setup.layer if isinstance(setup, LayerSetup) else 1))
