"""Everything that a link holds: the model, the run, and how they are looked at."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from pyllm_core.spec import PRESETS, ModelConfig, RunConfig, Setup
from pyllm_core.spec.base import Config
from pyllm_core.spec.config import MAX_HEADS, Site, Size
from pyllm_core.spec.importing import MainSize
from pyllm_core.spec.options import Allowed, Option
from pyllm_core.spec.race import RaceConfig
from pyllm_core.spec.repair import repair
from pyllm_core.spec.sizing import Precision
from pyllm_core.spec.variants import ACTIVATION_LABELS, VARIANTS, Activation
from pyllm_core.text import labels
from pyllm_core.text.translation import N_, _
from pyllm_ui.state.registry import VIEWS
from pyllm_ui.text.language import Language

MAX_NAME = 80

Index = Annotated[int, Field(ge=0, le=2**24)]
Hideable = Literal["menu", "n_embed", "heads", "ffn", "settings", "views", "options"]
StepName = Literal[
    "larger", "expansion", "model", "heads", "width", "linear", "negative", "dead", "gate", "branches", "mixing",
    "norms", "dropout", "place", "context", "memory", "kv", "residual", "placement", "race", "neuron", "claims",
]  # fmt: skip


def _labels(*keys: str) -> dict[str, str]:
    return {key: ModelConfig.declared(key).label for key in keys}


_SCOPES = {"block": N_("One block"), "model": N_("Whole model")}
_EDITS = {"neuron": N_("One neuron"), "ffn": N_("The layer's FFN"), "attention": N_("Its attention")}
_OVERLAYS = {"off": N_("None"), "normed": N_("Norms"), **_labels("residual", "norm_place", "init")}
_HIDEABLE = {
    "menu": N_("Page menu"),
    **_labels("n_embed", "heads", "ffn"),
    "settings": N_("More settings"),
    "views": N_("View tabs"),
    "options": N_("Controls beside the charts"),
}


class DisplayConfig(Config):
    """How the pages are looked at."""

    view: Annotated[str | None, Option(N_("View"))] = Field(None, json_schema_extra={"enum": list(VIEWS)})
    scope: Annotated[Literal["block", "model"], Option(N_("Count"), names=_SCOPES)] = "block"
    curves: Annotated[frozenset[Activation], Option(N_("Compare with"), names=ACTIVATION_LABELS)] = frozenset(
        {"relu", "gelu"}
    )
    bias_shift: Annotated[float, Field(ge=-4, le=2), Option(N_("Bias added before the activation"), step=0.05)] = 0.0
    token: Annotated[Index | None, Option(N_("Token to replace"))] = None
    head: Annotated[int, Field(ge=0, le=MAX_HEADS), Option(N_("First head shown"))] = 0
    site: Annotated[Site, Option(N_("Site"), names=labels.SITES)] = "ffn_branch"
    lang: Annotated[Language | None, Option(N_("Language"))] = None
    present: Annotated[bool, Option(N_("Large type for a projector"))] = False
    hide: Annotated[frozenset[Hideable], Option(N_("Hide these controls"), names=_HIDEABLE)] = frozenset()


class SizingConfig(Config):
    context: Annotated[Size, Option(N_("Context length"), large=True)] = 1024
    sequences: Annotated[Size, Option(N_("Sequences at once"))] = 1
    precision: Annotated[Precision, Option(N_("Weights stored as"))] = "bfloat16"
    fused: Annotated[bool, Option(N_("Fused attention"))] = True
    card: Annotated[float, Field(ge=0.1, le=1e6), Option(N_("Card's memory"))] = 80.0


class InspectionConfig(Config):
    """Where to look in a trained model. `weights` says whose weights the live pages run."""

    weights: Annotated[Literal["random", "pretrained", "trained"], Option(N_("Weights"))] = "random"
    model: Annotated[str, Field(max_length=200), Option(N_("Model"), resets=("position", "layer", "neuron"))] = (
        "openai-community/gpt2"
    )
    text: Annotated[str, Field(max_length=4000), Option(N_("Text"), resets=("position",))] = (
        "The capital of France is Paris. The capital of Japan is"
    )
    contender: Annotated[int, Field(ge=0, le=len(VARIANTS) - 1), Option(N_("Contender"))] = 0
    layer: Annotated[Index | None, Option(N_("Layer"), resets=("neuron",))] = None
    position: Annotated[Index | None, Option(N_("Token"))] = None
    neuron: Annotated[Index | None, Option(N_("Neuron"))] = None
    edit: Annotated[Literal["neuron", "ffn", "attention"], Option(N_("Edit"), names=_EDITS)] = "neuron"
    edit_scale: Annotated[float, Field(ge=-10, le=10), Option(N_("Multiply by (0 switches it off)"), step=0.5)] = 0.0

    def layer_of(self, model: ModelConfig) -> int:
        """Return the chosen layer within the model, which by default is the middle one."""
        return model.layers // 2 if self.layer is None else min(self.layer, model.layers - 1)


class DepthConfig(Config):
    depth: Annotated[int, Field(ge=1, le=48), Option(N_("Blocks in the stack"))] = 16
    overlay: Annotated[
        Literal["off", "residual", "normed", "norm_place", "init"], Option(N_("Overlay"), names=_OVERLAYS)
    ] = "residual"
    normed: Annotated[bool, Option(N_("Norms"))] = True


class LessonConfig(Config):
    """The visitor's place in the lesson. On other pages, `step` is the place to go back to."""

    step: Annotated[StepName | None, Option(N_("Question"), resets=("guess",))] = None
    guess: Annotated[Annotated[int, Field(ge=0, le=9)] | None, Option(N_("Guess"))] = None


class State(Config):
    """Every option of a link.

    `b` is the Compare page's second design, as its differences from the first design or from its own "preset".
    `imported` is a model as it came from a config.json. Like a preset, it is what the other options started from.
    `corpus` is a fingerprint of the visitor's own training text, or empty for the built-in text.
    """

    preset: Annotated[str | None, Option(N_("Preset"))] = Field(None, json_schema_extra={"enum": list(PRESETS)})
    imported: ModelConfig | None = None
    imported_name: Annotated[str, Field(max_length=MAX_NAME), Option(N_("Imported model"))] = ""
    assumed: Annotated[frozenset[MainSize], Option(N_("Assumed sizes"))] = frozenset()
    design: ModelConfig = ModelConfig()
    run: RunConfig = RunConfig()
    display: DisplayConfig = DisplayConfig()
    sizing: SizingConfig = SizingConfig()
    inspection: InspectionConfig = InspectionConfig()
    race: RaceConfig = RaceConfig()
    corpus: Annotated[str, Field(max_length=16), Option(N_("Training text"))] = ""
    deep_stack: DepthConfig = DepthConfig()
    lesson: LessonConfig = LessonConfig()
    b: tuple[tuple[str, Any], ...] = (("ffn", "gelu"),)

    @property
    def setup(self) -> Setup:
        return Setup(block=self.design.block, run=self.run)


DEFAULTS = State().options()
B = "b_"
"""What B's keys begin with."""
B_KEYS = ("preset", *ModelConfig.option_fields())
KEYS = (*(key for key in DEFAULTS if key not in ("b", "imported")), *(B + key for key in B_KEYS))


def declared(key: str) -> Option:
    """Return the declaration of a link key. B's keys share those of A."""
    return State.declared(key.removeprefix(B))


def allowed(key: str) -> Allowed:
    return State.allowed(key.removeprefix(B))


def label(key: str) -> str:
    return _(declared(key).label)


def starting_point(preset: str | None, imported: ModelConfig | None = None) -> dict[str, Any]:
    """Return all options as they are before the visitor changes any."""
    options = DEFAULTS | {"preset": preset, "imported": imported}
    if preset:
        options |= PRESETS[preset].options
    if imported:
        options |= imported.options()
    return options


def b_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return all of B's options, given A's."""
    own = {"preset": None} | dict(options["b"])
    return repair((starting_point(own["preset"]) if own["preset"] else dict(options)) | own)


def gathered(options: Mapping[str, Any], b: Mapping[str, Any]) -> dict[str, Any]:
    """Move any keys of B from the options into the one option `b`, where they override the given `b`."""
    own = {key.removeprefix(B): value for key, value in options.items() if key.startswith(B)}
    rest = {key: value for key, value in options.items() if not key.startswith(B)}
    return rest | ({"b": tuple(sorted((dict(b) | own).items()))} if own else {})


def fit(options: Mapping[str, Any]) -> dict[str, Any]:
    """Settle clashes between options, and keep the chosen token and head within the block."""
    fitted = repair(options)
    if fitted["weights"] == "random":
        fitted["head"] = min(fitted["head"], fitted["heads"] - 1)
        if fitted["token"] is not None:
            fitted["token"] = min(fitted["token"], fitted["tokens"] - 1)
    settled = b_options(fitted)
    return fitted | {"b": tuple((key, settled[key]) for key, _value in fitted["b"])}
