"""Private random streams, one per seed and tensor name.

Nothing here touches a global generator, so threads cannot disturb each other. Values come from PCG64's raw
bits, which NumPy keeps the same in every release, and are made on the CPU, so every device gets the same ones.
"""

from collections.abc import Sequence
from math import prod, sqrt

import numpy as np
import torch
from torch import Tensor

# Large tensors are filled piece by piece: the raw bits stay in cache and add nothing to peak memory.
_PIECE = 2**16
# Maps an int32 into the open interval (-1, 1), even after rounding to float32.
_TO_UNIT = (1 - 2**-24) / 2**31


class Stream:
    def __init__(self, seed: int, name: str) -> None:
        self._bits = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=tuple(name.encode())))

    def uniform(self, shape: Sequence[int], bound: float, dtype: torch.dtype = torch.float32) -> Tensor:
        """Return values that are uniform between `-bound` and `bound`."""
        return self._draw(shape, bound, dtype, normal=False)

    def normal(self, shape: Sequence[int], std: float = 1.0, dtype: torch.dtype = torch.float32) -> Tensor:
        return self._draw(shape, std * sqrt(2), dtype, normal=True)

    def integers(self, count: int, below: int) -> Tensor:
        return torch.from_numpy((self._bits.random_raw(count) % np.uint64(below)).astype(np.int64))

    def keep(self, runs: int, shape: Sequence[int], p: float) -> Tensor:
        """Return dropout masks of zeros and ones for the next `runs` runs, with p resolved to 1 in 65,536.

        Each run takes a whole number of words, so its mask does not depend on how runs are batched.
        """
        size = prod(shape)
        draws = self._bits.random_raw((runs, -(-size // 4))).view(np.uint16)[:, :size]
        return torch.from_numpy((draws >= round(p * 2**16)).view(np.uint8)).reshape(runs, *shape)

    def _draw(self, shape: Sequence[int], scale: float, dtype: torch.dtype, normal: bool) -> Tensor:
        values = torch.empty(prod(shape), dtype=dtype)
        for piece in torch.split(values, _PIECE):
            size = len(piece)
            unit = torch.from_numpy(self._bits.random_raw(-(-size // 2)).view(np.int32)[:size]).float()
            if normal:
                torch.mul(unit.mul_(_TO_UNIT).erfinv_(), scale, out=piece)
            else:
                torch.mul(unit, _TO_UNIT * scale, out=piece)
        return values.view(*shape)
