"""Reductions from tensors of any size to the few numbers that a chart or table needs."""

from math import nan, sqrt
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[np.float32]

BINS = 60
MAP_ROWS, MAP_COLUMNS = 64, 128


def array(x: Tensor) -> Array:
    """Return a read-only copy, so that results can be shared and keep no large tensor alive."""
    values = np.array(x.detach().float().cpu().numpy())
    values.flags.writeable = False
    return values


def corner(matrix: Tensor) -> Array:
    """Return as many of the first rows and columns as a heat map can show."""
    return array(matrix[:MAP_ROWS, :MAP_COLUMNS])


def finite(x: Tensor) -> Tensor:
    """Return the finite values, in one dimension."""
    x = x.flatten()
    return x if x.sum().isfinite() else x[x.isfinite()]


class Stats(NamedTuple):
    """Statistics of a tensor's finite values. `std` divides by their number, so rms² = mean² + std²."""

    shape: tuple[int, ...]
    mean: float
    std: float
    rms: float
    min: float
    max: float
    non_finite: int


def stats(x: Tensor) -> Stats:
    values = finite(x).double().numpy()
    shape, missing = tuple(x.shape), x.numel() - values.size
    if not values.size:
        return Stats(shape, nan, nan, nan, nan, nan, missing)
    mean, std = float(values.mean()), float(values.std())
    return Stats(shape, mean, std, sqrt(mean**2 + std**2), float(values.min()), float(values.max()), missing)


class Histogram(NamedTuple):
    """Each bin's share of all values; non-finite values fall in no bin, nor do outliers if `trimmed`."""

    edges: Array
    shares: Array
    trimmed: bool = False


def histograms(*tensors: Tensor, trim: bool = False) -> tuple[Histogram, ...]:
    """Return one histogram for each tensor, all on the same bins. `trim` leaves out the outermost 1% of each."""
    kept = [finite(x) for x in tensors]
    ends = [float(end) for x in kept if len(x) for end in x.aminmax()] or [0.0]
    if trim:
        ends = [float(end) for x in kept if len(x) for end in np.quantile(x.numpy(), (0.005, 0.995))] or ends
    low, high = min(ends), max(ends)
    if high - low <= 1e-5 * abs(high):
        pad = abs(high) / 2 or 0.5
        low, high = low - pad, high + pad
    edges = array(torch.linspace(low, high, BINS + 1))
    return tuple(
        Histogram(edges, array(values.histc(BINS, low, high) / x.numel()), trim)
        for x, values in zip(tensors, kept, strict=True)
    )
