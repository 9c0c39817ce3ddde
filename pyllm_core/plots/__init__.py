"""Results as charts, with one module for each page's charts and one theme for all.

A chart is a plain dict in plotly's schema, because building a plotly Figure takes longer than most experiments. The
app sends the dicts as they are, and `as_figure` makes a Figure of one.
"""

from pyllm_core.plots import activations, block, compare, depth, dropout, parameters, pretrained, sizing, train
from pyllm_core.plots.theme import as_figure

__all__ = [
    "activations",
    "as_figure",
    "block",
    "compare",
    "depth",
    "dropout",
    "parameters",
    "pretrained",
    "sizing",
    "train",
]
