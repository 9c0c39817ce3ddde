"""One module for each page, turning results into charts."""

from pyllm_ui.figures import activations, block, compare, depth, dropout, parameters, pretrained, sizing, train

__all__ = ["activations", "block", "compare", "depth", "dropout", "parameters", "pretrained", "sizing", "train"]
