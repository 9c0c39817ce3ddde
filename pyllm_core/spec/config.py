"""What a block, a model and a run are. The defaults here are those of link format 1 and never change."""

from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from pyllm_core.spec.base import Config
from pyllm_core.spec.options import Option
from pyllm_core.spec.variants import VARIANT_LABELS, VARIANTS, Activation, VariantName, width_steps
from pyllm_core.text import labels
from pyllm_core.text.translation import N_

MAX_HEADS = 4096

Size = Annotated[int, Field(ge=1, le=2**24)]
Heads = Annotated[int, Field(ge=1, le=MAX_HEADS)]
Rate = Annotated[float, Field(ge=0, le=0.99)]
SiteRate = Annotated[bool | Rate, Field(union_mode="left_to_right")]
Site = Literal["attn_weights", "attn_branch", "ffn_hidden", "ffn_output", "ffn_branch"]
SITES: tuple[Site, ...] = get_args(Site)
DType = Literal["float32", "bfloat16", "float16", "float64"]
Device = Literal["auto", "cpu", "cuda", "mps"]
LayerCount = Annotated[int, Field(ge=0, le=10_000)]
QKNorm = Literal["off", "head", "all"]
NormKind = Literal["rmsnorm", "layernorm"]
NormPlace = Literal["pre", "post"]
InitScheme = Literal["torch", "xavier", "kaiming", "normal"]
Wiring = Literal["usual", "parallel", "one_norm", "sandwich", "output_norm"]
Quirk = Literal[
    "activation", "rope_scaling", "partial_rope", "paired_rope", "score_scale", "softcap", "clamp", "sigmoid_router"
]


_QK_NORMS = {"off": N_("None"), "head": N_("Each head"), "all": N_("All heads together")}
_BIASES = {"auto": N_("Plain yes, gated no"), True: N_("Yes"), False: N_("No")}
_NORMS = {"rmsnorm": "RMSNorm", "layernorm": "LayerNorm"}
_PLACES = {"pre": N_("Pre-norm"), "post": N_("Post-norm")}
_INITS = {"torch": N_("PyTorch default"), "xavier": "Xavier", "kaiming": "Kaiming", "normal": N_("Normal, std 0.02")}
_DEVICES = {"auto": N_("Best available"), "cpu": "CPU", "cuda": "CUDA", "mps": "MPS"}


class AttentionConfig(Config):
    heads: Annotated[Heads, Option(N_("Heads"))] = 4
    kv_heads: Annotated[Heads | None, Option(N_("KV heads"), "attention")] = None
    head_size: Annotated[Size | None, Option(N_("Head size"), "attention", step=16)] = None
    qkv_bias: Annotated[bool, Option(N_("Biases on q, k and v"), "attention")] = False
    out_bias: Annotated[bool, Option(N_("Bias on the output"), "attention")] = False
    rope: Annotated[bool, Option(N_("Rotary positions (RoPE)"), "attention")] = False
    rope_base: Annotated[
        float, Field(ge=1, le=1e12), Option(N_("RoPE base"), "attention", step=10_000, needs="rope")
    ] = 10_000.0
    rope_stretch: Annotated[
        float, Field(ge=1, le=1024), Option(N_("RoPE stretch (Llama 3.1)"), "attention", needs="rope")
    ] = 1.0
    qk_norm: Annotated[QKNorm, Option(N_("Norm on q and k"), "attention", names=_QK_NORMS)] = "off"
    window: Annotated[Size | None, Option(N_("Sliding window"), "attention", large=True)] = None

    def shape(self, n_embed: int) -> tuple[int, int, int]:
        """Return the query heads, the key/value heads and the head size at this width."""
        if self.head_size is None and n_embed % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide n_embed ({n_embed}) unless head_size is given")
        kv_heads, head_size = self.kv_heads or self.heads, self.head_size or n_embed // self.heads
        if self.heads % kv_heads:
            raise ValueError(f"kv_heads ({kv_heads}) must divide heads ({self.heads})")
        if self.rope and head_size % 2:
            raise ValueError(f"rope turns pairs of features, so the head size ({head_size}) must be even")
        return self.heads, kv_heads, head_size


class FFNConfig(Config):
    """An FFN. With `experts`, the width is each expert's, and a token uses `top_k` of them and any shared one."""

    variant: Annotated[VariantName, Option(N_("FFN variant"), names=VARIANT_LABELS)] = Field("swiglu", alias="ffn")
    expansion: Annotated[
        float, Field(ge=0.01, le=1024), Option(N_("Expansion"), "ffn", step=0.5, resets=("hidden",))
    ] = 4.0
    multiple_of: Annotated[Size, Option(N_("Round gated widths up to"), "ffn", step=64, resets=("hidden",))] = 256
    hidden: Annotated[Size | None, Option(N_("FFN hidden width"), "ffn", step=64)] = None
    bias: Annotated[bool | None, Option(N_("FFN biases"), "ffn", names=_BIASES)] = Field(None, alias="ffn_bias")
    experts: Annotated[int, Field(ge=0, le=4096), Option(N_("Number of experts"), "experts")] = 0
    top_k: Annotated[int, Field(ge=1, le=4096), Option(N_("Experts per token"), "experts", needs="experts")] = 2
    top_k_norm: Annotated[bool, Option(N_("Chosen weights sum to 1"), "experts", needs="experts")] = True
    shared_hidden: Annotated[Size | None, Option(N_("Shared expert's width"), "experts", step=64, needs="experts")] = (
        None
    )

    @model_validator(mode="after")
    def _experts_suffice(self) -> Self:
        if 0 < self.experts < self.top_k:
            raise ValueError(f"top_k ({self.top_k}) must not exceed experts ({self.experts})")
        return self

    @property
    def gated(self) -> bool:
        return VARIANTS[self.variant].gated

    @property
    def activation(self) -> Activation:
        return VARIANTS[self.variant].activation

    @property
    def has_bias(self) -> bool:
        """Whether the FFN has biases. By default a plain one has, as in GPT-2, and a gated one has not, as in LLaMA."""
        return not self.gated if self.bias is None else self.bias

    def shared_expert(self) -> Self:
        """Return the config of the plain FFN that a mixture's shared expert is."""
        return self.model_copy(update={"experts": 0, "hidden": self.shared_hidden})

    def width(self, n_embed: int) -> int:
        """Return the number of hidden units."""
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
    kind: Annotated[NormKind, Option(N_("Norm"), "norm", names=_NORMS)] = Field("rmsnorm", alias="norm")
    placement: Annotated[NormPlace, Option(N_("Place of the norm"), "norm", names=_PLACES)] = Field(
        "pre", alias="norm_place"
    )
    eps: Annotated[float, Option(N_("Norm epsilon"), "norm", step=1e-6)] = Field(1e-6, ge=1e-12, le=1, alias="norm_eps")


class InitConfig(Config):
    scheme: Annotated[InitScheme, Option(N_("Init scheme"), "weights", names=_INITS)] = Field("torch", alias="init")
    scale: Annotated[float, Option(N_("Init scale"), "weights", step=0.5)] = Field(
        1.0, ge=0, le=1000, alias="init_scale"
    )


class DropoutConfig(Config):
    """Where dropout acts. A site is off (False), follows `rate` (True), or keeps a rate of its own (a number)."""

    rate: Annotated[Rate, Option(N_("Dropout rate p"), step=0.05)] = Field(0.1, alias="dropout")
    attn_weights: Annotated[SiteRate, Option(labels.SITES["attn_weights"])] = Field(False, alias="drop_attn_weights")
    attn_branch: Annotated[SiteRate, Option(labels.SITES["attn_branch"])] = Field(True, alias="drop_attn_branch")
    ffn_hidden: Annotated[SiteRate, Option(labels.SITES["ffn_hidden"])] = Field(False, alias="drop_ffn_hidden")
    ffn_output: Annotated[SiteRate, Option(labels.SITES["ffn_output"])] = Field(False, alias="drop_ffn_output")
    ffn_branch: Annotated[SiteRate, Option(labels.SITES["ffn_branch"])] = Field(True, alias="drop_ffn_branch")

    def rates(self) -> dict[Site, float]:
        """Return the rate that is in effect at each site."""
        return {site: self.rate if getattr(self, site) is True else float(getattr(self, site)) for site in SITES}


class BlockConfig(Config):
    n_embed: Annotated[Size, Option(N_("Width n_embed"), step=64)] = 256
    attention: AttentionConfig = AttentionConfig()
    ffn: FFNConfig = FFNConfig()
    norm: NormConfig = NormConfig()
    residual: Annotated[bool, Option(N_("Residual connections"), "norm")] = True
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

    wiring: Annotated[Wiring, Option(N_("Wiring"), "traits", names=labels.TRAITS)] = "usual"
    sinks: Annotated[bool, Option(N_("Attention sinks"), "traits")] = False
    kv_rank: Annotated[Size | None, Option(N_("Latent KV rank"), "traits")] = None
    q_rank: Annotated[Size | None, Option(N_("Latent query rank"), "traits", needs="kv_rank")] = None
    rope_size: Annotated[Size, Option(N_("Rotary part of a key"), "traits", needs="kv_rank")] = 64
    value_size: Annotated[Size | None, Option(N_("Value size"), "traits", needs="kv_rank")] = None
    router_bias: Annotated[bool, Option(N_("Bias on the router"), "traits", needs="experts")] = False
    shared_gate: Annotated[bool, Option(N_("Gate on the shared expert"), "traits", needs="experts")] = False
    quirks: Annotated[frozenset[Quirk], Option(N_("Traits without parameters"), "traits", names=labels.TRAITS)] = (
        frozenset()
    )


class ModelConfig(Config):
    """A stack of blocks between embeddings and an output head. A pre-norm stack ends in one more norm.

    `dense_layers` of the blocks have a plain FFN in place of experts, and `full_layers` ignore the window.
    """

    block: BlockConfig = BlockConfig()
    layers: Annotated[int, Field(ge=1, le=10_000), Option(N_("Layers"), "model")] = 12
    vocab: Annotated[Size, Option(N_("Vocabulary"), "model", large=True, thousand=1000)] = 50_257
    positions: Annotated[int, Field(ge=0, le=2**24), Option(N_("Learned positions"), "model", large=True)] = 1024
    tied: Annotated[bool, Option(N_("Tied output head"), "model")] = True
    head_bias: Annotated[bool, Option(N_("Bias on the output head"), "model")] = False
    embed_size: Annotated[Size | None, Option(N_("Embedding width"), "model")] = None
    dense_layers: Annotated[LayerCount, Option(N_("Layers without experts"), "model", needs="experts")] = 0
    dense_hidden: Annotated[Size | None, Option(N_("Their hidden width"), "model", step=64, needs="dense_layers")] = (
        None
    )
    full_layers: Annotated[LayerCount, Option(N_("Layers without the window"), "model", needs="window")] = 0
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
    seed: Annotated[int, Field(ge=0, le=2**53 - 1), Option(N_("Seed"), "weights", thousand=1000)] = 0
    batch: Annotated[Size, Option(N_("Batch"), "input")] = 2
    tokens: Annotated[Size, Option(N_("Tokens"), "input", step=8)] = 32
    causal: Annotated[bool, Option(N_("Causal mask"), "attention")] = True
    runs: Annotated[int, Field(ge=2, le=1_000_000), Option(N_("Runs N"), step=10, thousand=1000)] = 50
    dtype: Annotated[DType, Option(N_("Number type"), "input")] = "float32"
    device: Annotated[Device, Option(N_("Device"), "input", names=_DEVICES)] = "auto"


class Setup(Config):
    """Everything that an experiment's numbers depend on."""

    block: BlockConfig = BlockConfig()
    run: RunConfig = RunConfig()
    trained: ClassVar[bool] = False
    """Whether the weights and input are a trained model's, and not drawn from the seed."""
