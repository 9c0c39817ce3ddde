"""One module for each page, turning results into charts."""

from pyllm_ui.figures import activations, block, dropout, parameters

__all__ = ["activations", "block", "dropout", "parameters"]
