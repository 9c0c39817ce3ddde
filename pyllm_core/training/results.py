"""What a race has found, so far or at its end."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.summaries import Array
from pyllm_core.experiments.infrastructure.turns import turn_on
from pyllm_core.frames import frame
from pyllm_core.nn import LanguageModel
from pyllm_core.spec import ModelConfig
from pyllm_core.training.ensemble import restored

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class ContenderResult(NamedTuple):
    """One contender so far. Each of `curves` is (marks, seeds), and nan from the step at which a seed `diverged`.

    "train" is the mean loss since the mark before. `sample` and `weights` are the first seed's.
    """

    model: ModelConfig
    steps: tuple[int, ...]
    curves: dict[str, Array]
    diverged: tuple[int | None, ...]
    tokens_per_second: float
    sample: str
    weights: Array

    def trained(self, device: str = "cpu") -> LanguageModel:
        """Return the first seed's model."""
        with turn_on(device):
            return restored(self.model, torch.tensor(self.weights, device=device))


class Results(NamedTuple):
    standings: dict[str, ContenderResult]
    ran_on: str

    def rows(self) -> list[dict[str, Any]]:
        """Return one row for each contender, seed and mark. A missing value is None."""
        return [
            {"contender": name, "seed": seed, "step": step}
            | {
                curve: None if np.isnan(value := values[mark, seed]) else float(str(value))
                for curve, values in standing.curves.items()
            }
            | {"diverged_at": diverged}
            for name, standing in self.standings.items()
            for seed, diverged in enumerate(standing.diverged)
            for mark, step in enumerate(standing.steps)
        ]

    def to_frame(self) -> "DataFrame":
        """Return the curves, with one row for each contender, seed and step."""
        rows = self.rows()
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        index = {name: columns.pop(name) for name in ("contender", "seed", "step")}
        return frame(index, **{name: np.array(values, float) for name, values in columns.items()})

    def plot(self) -> "Figure":
        """Draw the held-out loss."""
        steps = max(each.steps[-1] for each in self.standings.values())
        return plots.as_figure(plots.train.curves(self.standings, "held_out", steps))
