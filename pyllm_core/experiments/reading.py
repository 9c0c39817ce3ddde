"""What does a trained model make of a text? One traced pass answers for every layer, token and neuron."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from pyllm_core.experiments.infrastructure.experiment import inference
from pyllm_core.experiments.infrastructure.probes import Eval
from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.experiments.infrastructure.summaries import Array, array
from pyllm_core.experiments.infrastructure.turns import turn_on
from pyllm_core.experiments.reading_results import EditEffect, LayerStatistics, ModelTrace, Prediction, Ranked
from pyllm_core.nn import TransformerBlock, create_causal_mask
from pyllm_core.nn.model import LanguageModel
from pyllm_core.nn.runtime.init import NORMAL_STD
from pyllm_core.nn.runtime.linear import linear
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import Cost, ModelConfig, Refusal, Setup, block_flops, estimate
from pyllm_core.text.translation import N_

P = ParamSpec("P")
R = TypeVar("R")

TOP = 10
Target = Literal["neuron", "ffn", "attention"]


class _Tracer(Eval):
    def __init__(self, config: ModelConfig, tokens: int) -> None:
        self.layer, self.layers = 0, config.layers
        self.stream = torch.empty(config.layers + 1, tokens, config.block.n_embed)
        self.hidden = torch.empty(config.layers, tokens, config.block.hidden, dtype=torch.float16)
        self.firing = torch.empty(config.layers, tokens)
        self.sizes = {name: torch.empty(config.layers, tokens) for name in ("resid_pre", "attn_out", "mlp_out")}

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name in self.sizes:
            self.sizes[name][self.layer] = x[0].norm(dim=-1) * x.size(-1) ** -0.5
        if name == "resid_pre" and not self.layer:
            self.stream[0] = x[0]
        elif name == "mlp_pre":
            self.firing[self.layer] = x[0].sign().clamp_(min=0).mean(-1)
        elif name == "mlp_hidden":
            self.hidden[self.layer].copy_(x[0]).clamp_(-65_504, 65_504)
        elif name == "resid_post":
            self.layer += 1
            self.stream[self.layer] = x[0]
            checkpoint(self.layer / self.layers)
        return x

    def result(self) -> ModelTrace:
        stream, hidden = self.stream.numpy(), self.hidden.numpy()
        stream.flags.writeable = hidden.flags.writeable = False
        return ModelTrace(stream, hidden, {name: array(each) for name, each in self.sizes.items()}, array(self.firing))


def trace_cost(config: ModelConfig, tokens: int) -> Cost:
    block = config.block
    one = estimate(Setup.of(**block.options(), batch=1, tokens=tokens))
    kept = config.layers * tokens * (4 * block.n_embed + 2 * block.hidden)
    # Reading a weight from memory takes about as long as using it on 16 tokens.
    return Cost(one.memory + kept, config.layers * block_flops(block, max(tokens, 16)))


def on_device(model: LanguageModel, values: Array | Sequence[int]) -> Tensor:
    return torch.tensor(values, device=model.token_embedding.weight.device)


def _runs_the_model(
    function: Callable[Concatenate[LanguageModel, P], R],
) -> Callable[Concatenate[LanguageModel, P], R]:
    """Run the function in inference mode, and only when no other thread uses its model's GPU."""

    @wraps(function)
    def guarded(model: LanguageModel, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with turn_on(model.head.device.type), inference():
            return function(model, *args, **kwargs)

    return guarded


class UnknownToken(Refusal):
    """The token at `position` has no row in the embedding table. A tokenizer may know more tokens than its model."""

    def __init__(self, position: int, token: int, vocab: int) -> None:
        message = N_(
            "Token {position} of the text has the id {token}, but this model has embeddings only for the ids "
            "0 to {last}."
        )
        super().__init__(message, position=position, token=token, last=vocab - 1)
        self.position = position


def check_tokens(config: ModelConfig, ids: Sequence[int]) -> None:
    """Refuse the first token that the model has no embedding for."""
    for position, token in enumerate(ids):
        if not 0 <= token < config.vocab:
            raise UnknownToken(position, token, config.vocab)


@_runs_the_model
def trace(model: LanguageModel, ids: Sequence[int]) -> ModelTrace:
    """Run the model on the tokens, and keep what the other functions here need."""
    check_tokens(model.config, ids)
    if not 0 < len(ids) <= (model.config.positions or len(ids)):
        raise ValueError(f"the model cannot read {len(ids)} tokens")
    tracer = _Tracer(model.config, len(ids))
    model.run(model.embed(on_device(model, ids)[None]), slice(None), tracer)
    return tracer.result()


@inference()
def trace_untrained(config: ModelConfig, ids: Sequence[int]) -> ModelTrace:
    """Trace the same architecture with random weights. Its blocks are built one at a time, to save memory."""
    check_tokens(config, ids)
    tracer, d = _Tracer(config, len(ids)), config.block.n_embed
    distinct, where = np.unique(ids, return_inverse=True)
    x = Stream(0, "token_embedding").normal((len(distinct), d), NORMAL_STD)[where][None]
    if config.positions:
        x = x + Stream(0, "position_embedding").normal((len(ids), d), NORMAL_STD)
    for layer in range(config.layers):
        x = TransformerBlock.from_config(config.block, seed=layer)(x, create_causal_mask(len(ids)), probe=tracer)
    return tracer.result()


def by_layer(seen: ModelTrace) -> LayerStatistics:
    def busy(hidden: np.ndarray) -> float:
        energy = np.sort(np.square(hidden, dtype=np.float32)).cumsum(-1)
        return float(np.median((energy > 0.1 * energy[:, -1:]).mean(-1)))

    attention, ffn = (np.median(seen.sizes[name] / seen.sizes["resid_pre"], 1) for name in ("attn_out", "mlp_out"))
    return LayerStatistics(
        attention, ffn, np.median(seen.firing, 1), np.array([busy(hidden) for hidden in seen.hidden], np.float32)
    )


def _top(values: Tensor, by: Tensor | None = None) -> Ranked:
    ids = (values if by is None else by).topk(min(TOP, len(values))).indices
    return Ranked(tuple(ids.tolist()), array(values[ids]))


@_runs_the_model
def predict(model: LanguageModel, seen: ModelTrace, position: int = -1) -> Prediction:
    """Apply the final norm and the head to the stream at every depth. This is called the logit lens."""
    chances = model.unembed(on_device(model, seen.stream[:, position])).softmax(-1)
    top, (values, ids) = _top(chances[-1]), chances.max(-1)
    return Prediction(top, array(chances[:, list(top.ids)]), Ranked(tuple(ids.tolist()), array(values)))


def strongest(seen: ModelTrace, layer: int, position: int = -1) -> Ranked:
    """Return the neurons of a layer that are most active at one position."""
    activity = torch.tensor(seen.hidden[layer, position]).float()
    return _top(activity, by=activity.abs())


@_runs_the_model
def promoted(model: LanguageModel, layer: int, neuron: int) -> tuple[Ranked, Ranked]:
    """Return the tokens whose logits a neuron would raise most, and lower most, if it fed the head directly."""
    direction = model.get_parameter(f"blocks.{layer}.ffn.down.weight")[:, neuron]
    if isinstance(model.final_norm, nn.LayerNorm):
        direction = direction - direction.mean()
    logits = linear((direction * getattr(model.final_norm, "weight", 1))[None], model.head)[0]
    logits = logits - logits.mean()
    return _top(logits), _top(logits, by=-logits)


class Edit(NamedTuple):
    """Multiply one neuron, or a layer's whole FFN or attention, by `scale` at every position."""

    target: Target
    layer: int
    scale: float = 0.0
    neuron: int = 0


class _Editor(Eval):
    def __init__(self, edit: Edit) -> None:
        self.edit, self.name = edit, {"neuron": "mlp_hidden", "ffn": "mlp_out", "attention": "attn_out"}[edit.target]

    def __call__(self, name: str, x: Tensor) -> Tensor:
        if name == self.name:
            x[..., self.edit.neuron if self.edit.target == "neuron" else slice(None)] *= self.edit.scale
        return x


@_runs_the_model
def edited(model: LanguageModel, seen: ModelTrace, edit: Edit, position: int = -1) -> EditEffect:
    """Predict the next token with the edit in place. No weight changes, and only the affected layers run again."""
    x = on_device(model, seen.stream[edit.layer, : position + 1 or None])[None]
    x = model.run(x, slice(edit.layer, edit.layer + 1), _Editor(edit))
    x = model.run(x, slice(edit.layer + 1, None), Eval())
    before, after = model.unembed(torch.stack((on_device(model, seen.stream[-1, position]), x[0, -1]))).softmax(-1)
    ids = list(dict.fromkeys((*_top(before).ids[: TOP // 2], *_top(after).ids[: TOP // 2])))
    return EditEffect(tuple(ids), array(before[ids]), array(after[ids]))
