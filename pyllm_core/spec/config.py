"""What a block, a model and a run are. The defaults here are those of link format 1 and never change."""

from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from pyllm_core.spec.base import Config
from pyllm_core.spec.variants import VARIANTS, VariantName, width_steps

MAX_HEADS = 4096

Size = Annotated[int, Field(ge=1, le=2**24)]
Heads = Annotated[int, Field(ge=1, le=MAX_HEADS)]
Rate = Annotated[float, Field(ge=0, le=0.99)]
SiteRate = Annotated[bool | Rate, Field(union_mode="left_to_right")]
Site = Literal["attn_weights", "attn_branch", "ffn_hidden", "ffn_output", "ffn_branch"]
SITES: tuple[Site, ...] = get_args(Site)
DType = Literal["float32", "bfloat16", "float16", "float64"]
Device = Literal["auto", "cpu", "cuda", "mps"]
Layers = Annotated[int, Field(ge=0, le=10_000)]
Quirk = Literal[
    "activation", "rope_scaling", "partial_rope", "paired_rope", "score_scale", "softcap", "clamp", "sigmoid_router"
]


class AttentionConfig(Config):
    heads: Heads = 4
    kv_heads: Heads | None = None
    head_size: Size | None = None
    qkv_bias: bool = False
    out_bias: bool = False
    rope: bool = False
    rope_base: float = Field(10_000.0, ge=1, le=1e12)
    rope_stretch: float = Field(1.0, ge=1, le=1024)
    qk_norm: Literal["off", "head", "all"] = "off"
    window: Size | None = None

    def shape(self, n_embed: int) -> tuple[int, int, int]:
        """Query heads, key/value heads and head size at this width."""
        if self.head_size is None and n_embed % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide n_embed ({n_embed}) unless head_size is given")
        kv_heads, head_size = self.kv_heads or self.heads, self.head_size or n_embed // self.heads
        if self.heads % kv_heads:
            raise ValueError(f"kv_heads ({kv_heads}) must divide heads ({self.heads})")
        if self.rope and head_size % 2:
            raise ValueError(f"rope turns pairs of features, so the head size ({head_size}) must be even")
        return self.heads, kv_heads, head_size


class FFNConfig(Config):
    """With `experts`, the width is each expert's, and a token uses `top_k` of them and any shared one."""

    variant: VariantName = Field("swiglu", alias="ffn")
    expansion: float = Field(4.0, ge=0.01, le=1024)
    multiple_of: Size = 256
    hidden: Size | None = None
    bias: bool | None = Field(None, alias="ffn_bias")
    experts: int = Field(0, ge=0, le=4096)
    top_k: int = Field(2, ge=1, le=4096)
    top_k_norm: bool = True
    shared_hidden: Size | None = None

    @model_validator(mode="after")
    def _experts_suffice(self) -> Self:
        if 0 < self.experts < self.top_k:
            raise ValueError(f"top_k ({self.top_k}) must not exceed experts ({self.experts})")
        return self

    @property
    def gated(self) -> bool:
        return VARIANTS[self.variant].gated

    @property
    def has_bias(self) -> bool:
        """Unless told, a plain FFN has biases as in GPT-2, and a gated one has none as in LLaMA."""
        return not self.gated if self.bias is None else self.bias

    def width(self, n_embed: int) -> int:
        if self.hidden:
            return self.hidden
        steps = width_steps(n_embed, self.expansion, self.multiple_of)
        return steps.rounded if self.gated else steps.plain

    def expansion_in_use(self, n_embed: int) -> float:
        """Return `expansion`, or for a width that was set outright, the expansion that gives it without rounding."""
        if not self.hidden:
            return self.expansion
        return self.hidden / n_embed * (3 / 2 if self.gated else 1)


class NormConfig(Config):
    kind: Literal["rmsnorm", "layernorm"] = Field("rmsnorm", alias="norm")
    placement: Literal["pre", "post"] = Field("pre", alias="norm_place")
    eps: float = Field(1e-6, ge=1e-12, le=1, alias="norm_eps")


class InitConfig(Config):
    scheme: Literal["torch", "xavier", "kaiming", "normal"] = Field("torch", alias="init")
    scale: float = Field(1.0, ge=0, le=1000, alias="init_scale")


class DropoutConfig(Config):
    """A site is off (False), follows `rate` (True), or keeps a rate of its own (a number)."""

    rate: Rate = Field(0.1, alias="dropout")
    attn_weights: SiteRate = Field(False, alias="drop_attn_weights")
    attn_branch: SiteRate = Field(True, alias="drop_attn_branch")
    ffn_hidden: SiteRate = Field(False, alias="drop_ffn_hidden")
    ffn_output: SiteRate = Field(False, alias="drop_ffn_output")
    ffn_branch: SiteRate = Field(True, alias="drop_ffn_branch")

    def rates(self) -> dict[Site, float]:
        return {site: self.rate if getattr(self, site) is True else float(getattr(self, site)) for site in SITES}


class BlockConfig(Config):
    n_embed: Size = 256
    attention: AttentionConfig = AttentionConfig()
    ffn: FFNConfig = FFNConfig()
    norm: NormConfig = NormConfig()
    residual: bool = True
    init: InitConfig = InitConfig()
    dropout: DropoutConfig = DropoutConfig()

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        self.attention.shape(self.n_embed)
        return self

    @property
    def hidden(self) -> int:
        return self.ffn.width(self.n_embed)

    @property
    def hidden_in_use(self) -> int:
        """The hidden units that one token passes through."""
        ffn = self.ffn
        return ffn.top_k * self.hidden + (ffn.shared_hidden or 0) if ffn.experts else self.hidden


class Traits(Config):
    """What some published blocks have and ours cannot run. They are counted; `quirks` change no count.

    `kv_rank` makes attention latent, as in DeepSeek: `head_size` is then the part of a key without positions,
    and `rope_size` the part with them.
    """

    wiring: Literal["usual", "parallel", "one_norm", "sandwich", "output_norm"] = "usual"
    sinks: bool = False
    kv_rank: Size | None = None
    q_rank: Size | None = None
    rope_size: Size = 64
    value_size: Size | None = None
    router_bias: bool = False
    shared_gate: bool = False
    quirks: frozenset[Quirk] = frozenset()


class ModelConfig(Config):
    """A stack of blocks between embeddings and an output head. A pre-norm stack ends in one more norm.

    `dense_layers` of the blocks have a plain FFN in place of experts, and `full_layers` ignore the window.
    """

    block: BlockConfig = BlockConfig()
    layers: int = Field(12, ge=1, le=10_000)
    vocab: Size = 50_257
    positions: int = Field(1024, ge=0, le=2**24)
    tied: bool = True
    head_bias: bool = False
    embed_size: Size | None = None
    dense_layers: Layers = 0
    dense_hidden: Size | None = None
    full_layers: Layers = 0
    traits: Traits = Traits()

    @model_validator(mode="after")
    def _layers_suffice(self) -> Self:
        if max(self.dense_layers, self.full_layers) > self.layers:
            raise ValueError(f"dense_layers and full_layers must not exceed layers ({self.layers})")
        return self

    @property
    def not_run(self) -> list[str]:
        """The traits that `block` lacks. Unless this is empty, `block` is only a stand-in for the model's."""
        traits, experts = self.traits, self.block.ffn.experts
        present = {
            traits.wiring: traits.wiring != "usual",
            "sinks": traits.sinks,
            "latent": traits.kv_rank,
            "router_bias": experts and traits.router_bias,
            "shared_gate": experts and traits.shared_gate,
        }
        return [name for name, has in present.items() if has] + sorted(traits.quirks)


class RunConfig(Config):
    seed: int = Field(0, ge=0, le=2**53 - 1)
    batch: Size = 2
    tokens: Size = 32
    causal: bool = True
    runs: int = Field(50, ge=2, le=1_000_000)
    dtype: DType = "float32"
    device: Device = "auto"


class Setup(Config):
    """All that an experiment's numbers depend on."""

    block: BlockConfig = BlockConfig()
    run: RunConfig = RunConfig()
    trained: ClassVar[bool] = False
