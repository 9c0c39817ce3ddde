"""One module for each page, turning results into charts."""

from pyllm_ui.figures import activations, block, compare, dropout, parameters, sizing

__all__ = ["activations", "block", "compare", "dropout", "parameters", "sizing"]
