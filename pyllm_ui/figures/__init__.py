"""One module for each page, turning results into charts."""

from pyllm_ui.figures import activations, block, compare, dropout, parameters, pretrained, sizing

__all__ = ["activations", "block", "compare", "dropout", "parameters", "pretrained", "sizing"]
