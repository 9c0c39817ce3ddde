"""Masks, which say what each position may attend to."""

import torch
from torch import Tensor
from torch.types import Device


def create_causal_mask(T: int, *, device: Device = None) -> Tensor:
    """Return a (T, T) mask that is true where the row's position may attend to the column's."""
    return torch.ones(T, T, dtype=torch.bool, device=device).tril()


def create_window_mask(T: int, window: int, *, device: Device = None) -> Tensor:
    """Return a (T, T) mask that is true where two positions are less than `window` apart."""
    return torch.ones(T, T, dtype=torch.bool, device=device).tril(window - 1).triu(1 - window)


def apply_mask(scores: Tensor, mask: Tensor) -> Tensor:
    """Set the scores to -inf where the mask is false or 0. A mask with other values, or only zeros, is added."""
    mask = mask.to(scores.device)
    if mask.dtype == torch.bool or (mask.any() and ((mask == 0) | (mask == 1)).all()):
        return scores.where(mask.bool(), -torch.inf)
    return scores + mask.to(scores.dtype)
