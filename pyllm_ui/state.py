"""Everything that a link holds: the model, the run, and how they are looked at."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from pyllm_core.spec import PRESETS, ModelConfig, RunConfig, Setup
from pyllm_core.spec.base import Config
from pyllm_core.spec.config import MAX_HEADS, Site
from pyllm_core.spec.repair import repair
from pyllm_core.spec.variants import Activation

Language = Literal["en", "zh"]
Hideable = Literal["menu", "n_embed", "heads", "ffn", "settings", "views", "options"]
ViewName = Literal[
    "pie", "expansion", "width",
    "curves", "gate", "neurons", "zeros", "linearity",
    "stages", "branches", "attention", "perturb", "time",
    "spread", "variance", "convergence", "sweep", "theory",
]  # fmt: skip


class ViewConfig(Config):
    view: ViewName | None = None
    scope: Literal["block", "model"] = "block"
    curves: frozenset[Activation] = frozenset({"relu", "gelu"})
    bias_shift: float = Field(0.0, ge=-4, le=2)
    token: Annotated[int, Field(ge=0, le=2**24)] | None = None
    head: int = Field(0, ge=0, le=MAX_HEADS)
    site: Site = "ffn_branch"
    lang: Language | None = None
    present: bool = False
    hide: frozenset[Hideable] = frozenset()


class State(Config):
    preset: str | None = Field(None, json_schema_extra={"enum": list(PRESETS)})
    stack: ModelConfig = ModelConfig()
    run: RunConfig = RunConfig()
    look: ViewConfig = ViewConfig()

    @property
    def setup(self) -> Setup:
        return Setup(block=self.stack.block, run=self.run)


DEFAULTS = State().options()


def starting_point(preset: str | None) -> dict[str, Any]:
    return DEFAULTS | {"preset": preset} | (PRESETS[preset].options if preset else {})


def fit(options: Mapping[str, Any]) -> dict[str, Any]:
    """Settle clashes between options, and keep the chosen token and head within the block."""
    fitted = repair(options)
    fitted["head"] = min(fitted["head"], fitted["heads"] - 1)
    if fitted["token"] is not None:
        fitted["token"] = min(fitted["token"], fitted["tokens"] - 1)
    return fitted
