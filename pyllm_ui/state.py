"""Everything that a link holds: the model, the run, and how they are looked at."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from pyllm_core.spec import PRESETS, ModelConfig, RunConfig, Setup
from pyllm_core.spec.base import Config
from pyllm_core.spec.config import MAX_HEADS, Site, Size
from pyllm_core.spec.importing import MainSize
from pyllm_core.spec.race import RaceConfig
from pyllm_core.spec.repair import repair
from pyllm_core.spec.sizing import Precision
from pyllm_core.spec.variants import Activation

MAX_NAME = 80

Index = Annotated[int, Field(ge=0, le=2**24)]
Language = Literal["en", "zh"]
Hideable = Literal["menu", "n_embed", "heads", "ffn", "settings", "views", "options"]
ViewName = Literal[
    "pie", "expansion", "width",
    "curves", "gate", "neurons", "zeros", "linearity",
    "stages", "branches", "attention", "perturb", "time",
    "spread", "variance", "convergence", "sweep", "theory",
    "experts", "totals", "flops", "memory", "sizes", "signals", "variants", "prediction", "layers", "edit",
    "steps", "claims",
]  # fmt: skip
StepName = Literal[
    "larger", "expansion", "model", "heads", "width", "linear", "negative", "dead", "gate", "branches", "mixing",
    "norms", "dropout", "place", "context", "memory", "kv", "residual", "placement", "race", "neuron", "claims",
]  # fmt: skip


class ViewConfig(Config):
    view: ViewName | None = None
    scope: Literal["block", "model"] = "block"
    curves: frozenset[Activation] = frozenset({"relu", "gelu"})
    bias_shift: float = Field(0.0, ge=-4, le=2)
    token: Index | None = None
    head: int = Field(0, ge=0, le=MAX_HEADS)
    site: Site = "ffn_branch"
    lang: Language | None = None
    present: bool = False
    hide: frozenset[Hideable] = frozenset()


class SizingConfig(Config):
    context: Size = 1024
    sequences: Size = 1
    precision: Precision = "bfloat16"
    fused: bool = True
    card: float = Field(80.0, ge=0.1, le=1e6)


class InsideConfig(Config):
    """Where to look in a trained model. `weights` says whose weights the live pages run."""

    weights: Literal["random", "pretrained", "trained"] = "random"
    model: str = Field("openai-community/gpt2", max_length=200)
    text: str = Field("The capital of France is Paris. The capital of Japan is", max_length=4000)
    contender: int = Field(0, ge=0, le=10)
    layer: Index | None = None
    position: Index | None = None
    neuron: Index | None = None
    edit: Literal["neuron", "ffn", "attention"] = "neuron"
    edit_scale: float = Field(0.0, ge=-10, le=10)

    def layer_of(self, model: ModelConfig) -> int:
        """Return the chosen layer within the model, which by default is the middle one."""
        return model.layers // 2 if self.layer is None else min(self.layer, model.layers - 1)


class DepthConfig(Config):
    depth: int = Field(16, ge=1, le=48)
    overlay: Literal["off", "residual", "normed", "norm_place", "init"] = "residual"
    normed: bool = True


class LessonConfig(Config):
    """On other pages, `step` is the place to go back to."""

    step: StepName | None = None
    guess: Annotated[int, Field(ge=0, le=9)] | None = None


class State(Config):
    """`b` is the Compare page's second design, as its differences from the first, or from its own "preset".

    `imported` is a model as it came from a config.json. Like a preset, it is what the other options started from.
    `corpus` is a fingerprint of the visitor's own training text, or empty for the built-in text.
    """

    preset: str | None = Field(None, json_schema_extra={"enum": list(PRESETS)})
    imported: ModelConfig | None = None
    imported_name: str = Field("", max_length=MAX_NAME)
    assumed: frozenset[MainSize] = frozenset()
    stack: ModelConfig = ModelConfig()
    run: RunConfig = RunConfig()
    look: ViewConfig = ViewConfig()
    sizing: SizingConfig = SizingConfig()
    inside: InsideConfig = InsideConfig()
    race: RaceConfig = RaceConfig()
    corpus: str = Field("", max_length=16)
    deep: DepthConfig = DepthConfig()
    lesson: LessonConfig = LessonConfig()
    b: tuple[tuple[str, Any], ...] = (("ffn", "gelu"),)

    @property
    def setup(self) -> Setup:
        return Setup(block=self.stack.block, run=self.run)


DEFAULTS = State().options()
B = "b_"
"""What B's keys begin with."""
B_KEYS = ("preset", *ModelConfig.option_fields())
KEYS = (*(key for key in DEFAULTS if key not in ("b", "imported")), *(B + key for key in B_KEYS))


def starting_point(preset: str | None, imported: ModelConfig | None = None) -> dict[str, Any]:
    """Return all options as they are before the visitor changes any."""
    options = DEFAULTS | {"preset": preset, "imported": imported}
    if preset:
        options |= PRESETS[preset].options
    if imported:
        options |= imported.options()
    return options


def b_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """All of B's options, given A's."""
    own = {"preset": None} | dict(options["b"])
    return repair((starting_point(own["preset"]) if own["preset"] else dict(options)) | own)


def gathered(options: Mapping[str, Any], b: Mapping[str, Any]) -> dict[str, Any]:
    """Options with any keys of B moved into `b`, on top of the given ones."""
    own = {key.removeprefix(B): value for key, value in options.items() if key.startswith(B)}
    rest = {key: value for key, value in options.items() if not key.startswith(B)}
    return rest | ({"b": tuple(sorted((dict(b) | own).items()))} if own else {})


def fit(options: Mapping[str, Any]) -> dict[str, Any]:
    """Settle clashes between options, and keep the chosen token and head within the block."""
    fitted = repair(options)
    if fitted["weights"] == "random":
        fitted["head"] = min(fitted["head"], fitted["heads"] - 1)
        fitted["token"] = fitted["token"] and min(fitted["token"], fitted["tokens"] - 1)
    settled = b_options(fitted)
    return fitted | {"b": tuple((key, settled[key]) for key, _value in fitted["b"])}
