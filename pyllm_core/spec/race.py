"""A race: small byte-level language models that differ in one thing, at one parameter budget."""

from bisect import bisect
from typing import Annotated, Literal, get_args

from pydantic import Field

from pyllm_core.spec.base import Config
from pyllm_core.spec.config import ModelConfig, Rate
from pyllm_core.spec.costs import Cost
from pyllm_core.spec.counts import matching_width, model_parts, total
from pyllm_core.spec.options import Option
from pyllm_core.spec.sizing import TRAINING_PASSES, forward_flops, saved_values, summed
from pyllm_core.spec.variants import VARIANT_LABELS, VARIANTS, VariantName
from pyllm_core.text.translation import N_

HEADS = 4
MARKS = 20
"""How many times a race measures its models, after once at the start."""
HELD_OUT_TOKENS = 4096

Varied = Literal["ffn", "expansion", "dropout", "norm_place"]
_VARIED = {key: ModelConfig.declared(key).label for key in get_args(Varied)}
_CONTENDERS = N_("The contenders")


class RaceConfig(Config):
    """A race. `vary` says what differs between its contenders.

    Each has as many parameters as a model of `width` whose FFN is plain and four times as wide.
    """

    vary: Annotated[Varied, Option(N_("What differs"), names=_VARIED)] = "ffn"
    variants: Annotated[frozenset[VariantName], Option(_CONTENDERS, names=VARIANT_LABELS)] = frozenset(
        {"relu", "gelu", "swiglu"}
    )
    expansions: Annotated[frozenset[Literal["1", "2", "4", "8"]], Option(_CONTENDERS)] = frozenset({"1", "4"})
    rates: Annotated[frozenset[Literal["0", "0.1", "0.2", "0.3", "0.5"]], Option(_CONTENDERS)] = frozenset({"0", "0.3"})
    ffn: Annotated[VariantName, ModelConfig.declared("ffn")] = Field("gelu", alias="race_ffn")
    dropout: Annotated[Rate, ModelConfig.declared("dropout")] = Field(0.0, alias="race_dropout")
    width: Annotated[int, Option(N_("Width n_embed"), step=16)] = Field(64, ge=8, le=1024, alias="race_width")
    layers: Annotated[int, Option(N_("Layers"))] = Field(2, ge=1, le=48, alias="race_layers")
    batch: Annotated[int, Option(N_("Batch"))] = Field(16, ge=1, le=1024, alias="race_batch")
    tokens: Annotated[int, Option(N_("Context length"), large=True)] = Field(32, ge=8, le=512, alias="race_tokens")
    dtype: Annotated[Literal["auto", "float32", "bfloat16"], Option(N_("Number type"))] = Field(
        "auto", alias="race_dtype"
    )
    steps: Annotated[int, Field(ge=1, le=100_000), Option(N_("Steps"), large=True, thousand=1000)] = 500
    seeds: Annotated[int, Field(ge=3, le=10), Option(N_("Seeds"))] = 3
    lr: Annotated[float, Field(ge=1e-5, le=10), Option(N_("Learning rate"), step=0.001)] = 0.005
    train_bytes: Annotated[int | None, Option(N_("Bytes to train on"), large=True, thousand=1000)] = Field(
        None, ge=1000, le=10**9
    )

    def label(self, contender: str) -> str:
        """Return what a contender is called on screen."""
        if self.vary == "expansion":
            return f"{contender}×"
        if self.vary == "dropout":
            return f"p = {contender}"
        return ModelConfig.declared(self.vary).name_of(contender)

    def contenders(self) -> dict[str, ModelConfig]:
        """Return each contender's model, by its value of the option that varies."""
        plain = ModelConfig.of(
            n_embed=self.width, heads=HEADS, head_size=self.width // HEADS, ffn="gelu", ffn_bias=False,
            dropout=self.dropout, layers=self.layers, vocab=256, positions=self.tokens, tied=False,
        )  # fmt: skip
        budget, base = _count(plain), plain.replace(ffn=self.ffn, multiple_of=1)
        match self.vary:
            case "ffn":
                models: dict[str, ModelConfig] = {
                    name: base.replace(ffn=name) for name in VARIANTS if name in self.variants
                }
            case "expansion":
                return {name: _narrowed(base.replace(expansion=name), budget) for name in sorted(self.expansions)}
            case "dropout":
                models = {name: base.replace(dropout=name) for name in sorted(self.rates)}
            case "norm_place":
                models = {name: base.replace(norm_place=name) for name in ("pre", "post")}
        return {name: _matched(model, budget) for name, model in models.items()}

    def cost(self) -> Cost:
        """Estimate the memory and work of the whole race."""
        memory = flops = 0
        for model in self.contenders().values():
            rows = self.batch * self.tokens
            values = self.layers * (2 * saved_values(model.block) + 3 * HEADS * self.tokens) + 4 * model.vocab
            memory += self.seeds * (32 * _count(model) + 4 * rows * values)
            tokens = TRAINING_PASSES * self.steps * rows + (MARKS + 1) * HELD_OUT_TOKENS
            # However small the model, a step takes the time of some 200 million FLOPs a layer, and as much again.
            work = self.seeds * tokens * summed(forward_flops(model, self.tokens)) // self.tokens
            flops += max(work, self.steps * (self.layers + 1) * 2 * 10**8)
        return Cost(memory, flops)


def _count(model: ModelConfig) -> int:
    return total(model_parts(model))


def _matched(model: ModelConfig, budget: int) -> ModelConfig:
    return model.replace(hidden=matching_width(lambda hidden: _count(model.replace(hidden=hidden)), budget))


def _narrowed(model: ModelConfig, budget: int) -> ModelConfig:
    """Fit the budget by changing the model's width and head size, so that its expansion stays exact."""

    def at(n_embed: int, extra: int = 0) -> ModelConfig:
        return model.replace(n_embed=n_embed, head_size=max(1, n_embed // HEADS + extra))

    near = bisect(range(2 * model.block.n_embed), budget, 4, key=lambda n_embed: _count(at(n_embed)))
    choices = [at(near + step, extra) for step in (-2, -1, 0, 1) for extra in (-1, 0, 1)]
    return min(choices, key=lambda each: abs(_count(each) - budget))


RACES: dict[str, RaceConfig] = {
    "variants": RaceConfig(),
    "activation": RaceConfig.of(variants={"linear", "gelu"}),
    "overfitting": RaceConfig.of(vary="dropout", train_bytes=10_000, steps=800),
    "expansion": RaceConfig.of(vary="expansion"),
    "norms": RaceConfig.of(vary="norm_place", race_layers=6, race_width=32, steps=300, lr=0.02),
}
"""Ready experiments."""
RACE_TITLES = {
    "variants": N_("ReLU, GELU or SwiGLU"),
    "activation": N_("No activation"),
    "overfitting": N_("Overfitting"),
    "expansion": N_("Narrow or wide FFN"),
    "norms": N_("Pre-norm or post-norm"),
}
