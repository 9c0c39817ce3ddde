"""A race: small byte-level language models that differ in one thing, at one parameter budget."""

from bisect import bisect
from typing import Literal

from pydantic import Field

from pyllm_core.spec.base import Config
from pyllm_core.spec.config import ModelConfig, Rate
from pyllm_core.spec.costs import Cost
from pyllm_core.spec.counts import matching_width, model_parts, total
from pyllm_core.spec.sizing import TRAINING_PASSES, forward_flops, saved_values, summed
from pyllm_core.spec.variants import VARIANTS, VariantName

HEADS = 4
MARKS = 20
"""How many times a race measures its models, after once at the start."""
HELD_OUT_TOKENS = 4096


class RaceConfig(Config):
    """`vary` says what differs. The budget is that of a model of `width` with a plain FFN four times as wide."""

    vary: Literal["ffn", "expansion", "dropout", "norm_place"] = "ffn"
    variants: frozenset[VariantName] = frozenset({"relu", "gelu", "swiglu"})
    expansions: frozenset[Literal["1", "2", "4", "8"]] = frozenset({"1", "4"})
    rates: frozenset[Literal["0", "0.1", "0.2", "0.3", "0.5"]] = frozenset({"0", "0.3"})
    ffn: VariantName = Field("gelu", alias="race_ffn")
    dropout: Rate = Field(0.0, alias="race_dropout")
    width: int = Field(64, ge=8, le=1024, alias="race_width")
    layers: int = Field(2, ge=1, le=48, alias="race_layers")
    batch: int = Field(16, ge=1, le=1024, alias="race_batch")
    tokens: int = Field(32, ge=8, le=512, alias="race_tokens")
    dtype: Literal["auto", "float32", "bfloat16"] = Field("auto", alias="race_dtype")
    steps: int = Field(500, ge=1, le=100_000)
    seeds: int = Field(3, ge=3, le=10)
    lr: float = Field(0.005, ge=1e-5, le=10)
    train_bytes: int | None = Field(None, ge=1000, le=10**9)

    def contenders(self) -> dict[str, ModelConfig]:
        """By the value of what varies."""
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
    """A wider FFN is paid for with a narrower model, and the other way round. The expansion stays exact."""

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
