"""One layer of a trained model, with its real input, as the subject of any experiment."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice

import torch
from torch import Tensor

from pyllm_core.experiments.infrastructure.probes import Eval
from pyllm_core.experiments.infrastructure.subject import LayerSetup, Subject
from pyllm_core.experiments.reading import check_tokens, on_device
from pyllm_core.experiments.reading_results import ModelTrace
from pyllm_core.nn import TransformerBlock, create_causal_mask
from pyllm_core.nn.model import LanguageModel
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import ModelConfig, Setup


def _windows(config: ModelConfig, more: Callable[[], Sequence[int]], tokens: int, seed: int) -> Iterator[Sequence[int]]:
    """Yield pieces of the long text in a seeded order. None is repeated until all have been used."""
    text = more()
    check_tokens(config, text)
    for index in cycle(Stream(seed, "sample").integers(len(text) // tokens, 2**62).argsort().tolist()):
        yield text[index * tokens : (index + 1) * tokens]


def layer_setup(
    model: LanguageModel,
    seen: ModelTrace,
    layer: int,
    more: Callable[[], Sequence[int]],
    like: Setup | None = None,
    name: str = "",
) -> LayerSetup:
    """Return a setup that runs one layer of the model on its traced input.

    `more` gives the tokens of a long text, for the experiments that sample more inputs than the traced one.
    Dropout, the seed and the number of runs come from `like`. `name` tells this model and text apart in a cache.
    """
    like, tokens, block = like or Setup(), seen.stream.shape[1], model.blocks[layer]
    assert isinstance(block, TransformerBlock)

    def subject() -> Subject:
        x, windows = on_device(model, seen.stream[layer])[None], _windows(model.config, more, tokens, like.run.seed)

        def draw(count: int) -> Tensor:
            ids = torch.stack([on_device(model, window) for window in islice(windows, count)])
            return model.run(model.embed(ids), slice(layer), Eval())

        return Subject(block, x, create_causal_mask(tokens, device=x.device), draw)

    setup = LayerSetup(
        block=model.config.block.replace(**like.block.dropout.options()),
        run=like.run.replace(batch=1, tokens=tokens, causal=True, dtype="float32"),
        origin=name,
        layer=layer,
    )
    setup._subject = subject
    return setup
