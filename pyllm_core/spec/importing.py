"""A Hugging Face config.json as a `ModelConfig`: exact, or refused with the cause."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any, Literal, NamedTuple, NoReturn, get_args

from pydantic import ValidationError

from pyllm_core.spec.config import FFNConfig, ModelConfig
from pyllm_core.spec.families import FAMILIES, Family, Key
from pyllm_core.spec.json_file import json_object
from pyllm_core.spec.refusal import Refusal
from pyllm_core.spec.variants import ACTIVATION_NAMES, VARIANTS
from pyllm_core.text.translation import N_

MainSize = Literal["n_embed", "layers", "heads", "kv_heads", "hidden", "experts", "top_k", "vocab"]

_ACTIVATIONS = {in_file: ours for ours, names in ACTIVATION_NAMES.items() for in_file in names.in_files}
# The rest of transformers' activations that have no parameters. They can be counted, even where we cannot run them.
_WITHOUT_WEIGHTS = {
    *_ACTIVATIONS, "gelu_10", "hardswish", "laplace", "leaky_relu", "mish", "quick_gelu", "relu6", "tanh",
}  # fmt: skip
_OTHER_KINDS = {
    N_("{type} is an encoder-only model; only decoder-only Transformers are sized."): ("bert", "electra", "mpnet"),
    N_("{type} is a state-space or recurrent model; only decoder-only Transformers are sized."): (
        "mamba", "rwkv", "jamba", "zamba", "bamba", "recurrent", "xlstm",
    ),
}  # fmt: skip


def _quoted(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else f"{text[:60]}…"


def _refuse(key: str, value: Any) -> NoReturn:
    raise Refusal(
        N_("The key {key} is {value}, which is not valid or cannot be counted exactly."), key=key, value=_quoted(value)
    )


class _Reader:
    """Reads keys of the type of their defaults, and remembers which key each option came from."""

    def __init__(self, file: Mapping[str, Any]) -> None:
        self.file, self.last = file, ""
        self.sources: dict[str, str] = {}

    def __call__(self, key: Key) -> Any:
        self.last = name = key.alias if key.alias is not None and key.alias in self.file else key.name
        value = self.file.get(name, key.default)
        if value is None and (key.nullable or key.default is None):
            return None
        kind = int if key.default is None else type(key.default)
        if isinstance(value, str):
            value = value.strip().lower()
            with suppress(ValueError, RecursionError):
                value = value if kind is str else json.loads(value)
        if kind is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        if type(value) not in ((int, float) if kind is float else (kind,)):
            _refuse(name, value)
        return value

    def option(self, name: str, rule: Any) -> Any:
        value = self(rule) if isinstance(rule, Key) else rule(self) if callable(rule) else rule
        self.sources[name] = self.last
        return value

    def blame(self, option: str) -> NoReturn:
        key = self.sources.get(option, option)
        _refuse(key, self.file.get(key))

    def check(self, options: dict[str, Any]) -> None:
        """Check each option against its own range, and blame the key that it came from."""
        for name, value in options.items():
            try:
                ModelConfig.check(name, value)
            except ValidationError:
                self.blame(name)


def _family(file: Mapping[str, Any]) -> Family:
    kind = file.get("model_type")
    if not isinstance(kind, str):
        raise Refusal(N_("The file has no model_type, so it is not a model's config.json."))
    if kind in FAMILIES:
        return FAMILIES[kind]
    if file.get("is_encoder_decoder") or kind in ("t5", "mt5", "bart", "whisper", "marian"):
        raise Refusal(
            N_("{type} is an encoder-decoder model; only decoder-only Transformers are sized."), type=_quoted(kind)
        )
    for message, stems in _OTHER_KINDS.items():
        if any(stem in kind for stem in stems):
            raise Refusal(message, type=_quoted(kind))
    raise Refusal(
        N_("The model_type {type} is unknown. Known types: {known}."), type=_quoted(kind), known=", ".join(FAMILIES)
    )


def _text_model(file: dict[str, Any]) -> dict[str, Any]:
    """Return the keys of the language model. Gemma 3 nests them beside an image encoder, which is not counted."""
    if file.get("model_type") != "gemma3":
        return file
    if not isinstance(text := file.get("text_config") or {}, dict):
        _refuse("text_config", text)
    outer = {"tie_word_embeddings": file.get("tie_word_embeddings", True), "architectures": file.get("architectures")}
    return text | outer | {"model_type": "gemma3_text"}


def _rope(read: _Reader, family: Family, options: dict[str, Any], quirks: set[str]) -> None:
    """Read RoPE's settings. Those in `rope_scaling` or `rope_parameters` override the keys at the top of the file."""
    parameters = read(Key("rope_parameters", {}, nullable=True)) or {}
    if family.rope_layers:
        # The top-level keys are then about the few layers that see the whole context.
        parameters = _Reader(parameters)(Key(family.rope_layers, {}, nullable=True)) or {}
    else:
        parameters = read(Key("rope_scaling", {}, nullable=True)) or parameters
    inner = _Reader(parameters)
    options["rope_base"] = inner(Key("rope_theta", float(read(family.rope_base))))
    read.sources["rope_base"] = "rope_parameters" if "rope_theta" in parameters else family.rope_base.name
    read.sources["rope_stretch"] = "rope_scaling"

    kind = parameters.get("rope_type", parameters.get("type", "default"))
    if kind == "llama3" and _is_llama3_scaling(read.file, parameters):
        options["rope_stretch"] = inner(Key("factor", 1.0))
    elif kind != "default":
        quirks.add("rope_scaling")
    # A family without a key for the rotated share ignores the usual one, unless its RoPE is scaled.
    if family.rope_share or kind != "default":
        share = read(family.rope_share or Key("partial_rotary_factor", 1.0))
        if inner(Key("partial_rotary_factor", float(share))) < 1:
            quirks.add("partial_rope")


def _is_llama3_scaling(file: Mapping[str, Any], parameters: Mapping[str, Any]) -> bool:
    """Tell whether the scaling has the constants of Llama 3.1, which are the only ones that our RoPE has."""
    # For this one key, transformers lets the top of the file override the parameters.
    key = "original_max_position_embeddings"
    trained_length = file.get(key, parameters.get(key, file.get("max_position_embeddings")))
    return (parameters.get("low_freq_factor"), parameters.get("high_freq_factor"), trained_length) == (1, 4, 8192)


def _variant(read: _Reader, name: str, gated: bool, quirks: set[str]) -> str:
    if name not in _WITHOUT_WEIGHTS:
        read.blame("activation")
    for variant, row in VARIANTS.items():
        if (row.activation, row.gated) == (_ACTIVATIONS.get(name), gated):
            return variant
    quirks.add("activation")
    return "geglu" if gated else "gelu"


def _settle_heads(read: _Reader, options: dict[str, Any], quirks: set[str]) -> None:
    """Leave out what follows from other sizes, so that it keeps following them when the model is edited."""
    d, heads = options["n_embed"], options["heads"]
    size = options["head_size"] or d // heads
    if not size or (d % heads and "head_size" not in read.sources):
        read.blame("heads")
    if heads % (options["kv_heads"] or heads):
        raise Refusal(
            N_("{part} ({count:,}) does not divide the {heads:,} attention heads."),
            part="num_key_value_heads",
            count=options["kv_heads"],
            heads=heads,
        )
    if options["qk_norm"] != "off" and options["norm"] == "layernorm" and size != d // heads:
        read.blame("head_size")
    options["head_size"] = None if size * heads == d else size
    options["kv_heads"] = None if options["kv_heads"] == heads else options["kv_heads"]
    if options["rope"] and size % 2:
        options["rope"] = False
        quirks.add("partial_rope")


def _settle_layers(read: _Reader, options: dict[str, Any]) -> None:
    layers = options["layers"]
    if not options["window"] or options["full_layers"] == layers:
        options |= {"window": None, "full_layers": 0}
    if options["kv_rank"] and not options["experts"]:
        read.blame("experts")
    if options["dense_hidden"] and (not options["experts"] or options["dense_layers"] == layers):
        options |= {"experts": 0, "dense_layers": 0, "hidden": options["dense_hidden"], "shared_hidden": None}
    elif "experts" in read.sources and options["top_k"] > options["experts"]:
        read.blame("top_k" if options["experts"] else "experts")
    if not options["dense_layers"]:
        options["dense_hidden"] = None
    by_rule = FFNConfig.of(ffn=options["ffn"])
    options["hidden"] = None if options["hidden"] == by_rule.width(options["n_embed"]) else options["hidden"]
    options["ffn_bias"] = None if options["ffn_bias"] == by_rule.has_bias else options["ffn_bias"]
    rate = options["drop_attn_weights"]
    options["drop_attn_weights"] = bool(rate) if rate in (0, options["dropout"]) else float(rate)


def _check_head(read: _Reader, tied: bool) -> None:
    """Refuse a classifier, whose head is another, and a bare model with no head unless its head would be tied."""
    endings: tuple[str, ...] = ("CausalLM", "LMHeadModel", "ConditionalGeneration")
    if tied:
        endings += ("Model",)
    names = read(Key("architectures", [], nullable=True))
    if names and not any(str(name).endswith(endings) for name in names):
        _refuse("architectures", names)


class Imported(NamedTuple):
    """A model, with what its file says about it and what the file left out.

    `name` is the one that the file was saved under, if it has any. `assumed` maps each size that took its family's
    default to the key that the file lacks.
    """

    model: ModelConfig
    family: str
    name: str | None
    assumed: dict[MainSize, str]


def _assumed(read: _Reader, family: Family) -> dict[MainSize, str]:
    """Return the sizes that took a fixed default. One that follows from other keys, as KV heads may, is left out."""
    rules = {size: family.options.get(size) for size in get_args(MainSize)}
    return {
        size: rule.name
        for size, rule in rules.items()
        if isinstance(rule, Key) and rule.default is not None and read.sources[size] not in read.file
    }


def _saved_name(file: Mapping[str, Any]) -> str | None:
    """Return the last part of `_name_or_path`, which may be a folder on somebody's machine."""
    path = file.get("_name_or_path")
    if not isinstance(path, str):
        return None
    return PureWindowsPath(path).name or None


def from_config_json(data: bytes | str) -> ModelConfig:
    return import_config(data).model


def import_config(data: bytes | str) -> Imported:
    whole_file = json_object(data)
    file = _text_model(whole_file)
    family, read = _family(file), _Reader(file)
    for key in (*family.only, Key("per_layer_config", {}, nullable=True), Key("is_causal", True, nullable=True)):
        if (value := read(key)) not in (key.default, None):
            _refuse(key.name, value)
    options: dict[str, Any] = ModelConfig().options() | {"init": "normal"}
    options |= {name: read.option(name, rule) for name, rule in family.options.items()}
    quirks = {name for name, rule in family.quirks.items() if read.option(name, rule)}
    options["ffn"] = _variant(read, options.pop("activation"), family.gated, quirks)
    options["shared_hidden"] = options["shared_hidden"] or None
    options["drop_attn_weights"] = options["drop_attn_weights"] or 0.0
    if options["rope"]:
        _rope(read, family, options, quirks)
    read.check({"layers": options["layers"]})
    for name in ("full_layers", "dense_layers"):
        if callable(options[name]):
            options[name] = sum(map(options[name], range(options["layers"])))
    read.check({name: value for name, value in options.items() if name in read.sources})
    _check_head(read, options["tied"])
    _settle_heads(read, options, quirks)
    _settle_layers(read, options)
    model = ModelConfig.of(**options | {"quirks": frozenset(quirks)})
    return Imported(model, whole_file["model_type"], _saved_name(whole_file), _assumed(read, family))
