"""What `reading` finds in a trained model. Where tokens appear, `label` names them; pass `Vocabulary.label`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyllm_core import plots
from pyllm_core.experiments.infrastructure.summaries import Array
from pyllm_core.frames import frame, frame_of_grid
from pyllm_core.text.translation import _

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

Label = Callable[[int], str]


class ModelTrace(NamedTuple):
    """What one pass of a model leaves behind.

    `stream` is (layers + 1, tokens, n_embed): each block's input, then the last one's output.
    `hidden` is (layers, tokens, neurons) in float16, and `sizes` the RMS (layers, tokens) of the stream that enters
    a block and of its two branches. `firing` is the share of neurons whose activation has a positive input.
    """

    stream: Array
    hidden: np.ndarray
    sizes: dict[str, Array]
    firing: Array

    def to_frame(self) -> "DataFrame":
        """Return the sizes and the share of firing neurons, for each layer and token."""
        table = frame_of_grid(self.firing, ("layer", "token"), "firing")
        return table.assign(**{name: sizes.ravel() for name, sizes in self.sizes.items()})

    def plot(self) -> "Figure":
        return plots.as_figure(plots.pretrained.firing(self))


class LayerStatistics(NamedTuple):
    """Figures for each layer. They are medians over tokens, since the first token is often far larger than the rest.

    `attention` and `ffn` are a branch's RMS over that of the stream entering the block. `busy` is the smallest share
    of neurons that holds 90% of the squared activity.
    """

    attention: Array
    ffn: Array
    firing: Array
    busy: Array

    def to_frame(self) -> "DataFrame":
        """Return the figures of each layer."""
        return frame({"layer": range(len(self.ffn))}, **self._asdict())

    def plot(self) -> "Figure":
        return plots.as_figure(plots.pretrained.branches(self))


class Ranked(NamedTuple):
    """Tokens or neurons with a value each, strongest first."""

    ids: tuple[int, ...]
    values: Array

    def to_frame(self, label: Label = str) -> "DataFrame":
        """Return each token or neuron with its value."""
        return frame({"id": self.ids}, label=list(map(label, self.ids)), value=self.values)

    def plot(self, label: Label = str) -> "Figure":
        return plots.as_figure(
            plots.pretrained.ranked(_("Strongest first"), _("Value"), self, list(map(label, self.ids)))
        )


class Prediction(NamedTuple):
    """The likeliest next tokens, their probabilities (depth, token) if read off earlier, and each depth's own best."""

    top: Ranked
    by_depth: Array
    best: Ranked

    def to_frame(self, label: Label = str) -> "DataFrame":
        """Return the best guess after each number of blocks, and its probability."""
        guesses = list(map(label, self.best.ids))
        return frame({"blocks": range(len(guesses))}, guess=guesses, probability=self.best.values)

    def plot(self, label: Label = str) -> "Figure":
        return plots.as_figure(plots.pretrained.next_tokens(self.top, list(map(label, self.top.ids))))


class EditEffect(NamedTuple):
    """The probabilities, before and after an edit, of the tokens that lead on either side."""

    ids: tuple[int, ...]
    before: Array
    after: Array

    def to_frame(self, label: Label = str) -> "DataFrame":
        """Return each token's probability before and after the edit."""
        return frame({"id": self.ids}, label=list(map(label, self.ids)), before=self.before, after=self.after)

    def plot(self, label: Label = str) -> "Figure":
        return plots.as_figure(plots.pretrained.effect(self, list(map(label, self.ids))))
