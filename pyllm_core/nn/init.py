"""Initial weights, each tensor drawn from a stream of its own name."""

from math import sqrt

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.linear import RoutedLinear
from pyllm_core.nn.streams import Stream
from pyllm_core.spec.config import InitConfig

NORMAL_STD = 0.02


def _matrix(stream: Stream, like: Tensor, init: InitConfig) -> Tensor:
    fan_out, fan_in = like.shape[-2:]
    draw, scale = {
        "torch": (stream.uniform, sqrt(1 / fan_in)),
        "xavier": (stream.uniform, sqrt(6 / (fan_in + fan_out))),
        "kaiming": (stream.normal, sqrt(2 / fan_in)),
        "normal": (stream.normal, NORMAL_STD),
    }[init.scheme]
    return draw(like.shape, scale * init.scale, like.dtype)


def initialize(module: nn.Module, init: InitConfig, seed: int, device: Device) -> None:
    """Replace every parameter. Norms start as the identity; only torch's scheme has random biases."""
    for path, layer in module.named_modules():
        for name, like in list(layer.named_parameters(recurse=False)):
            if isinstance(layer, nn.Embedding):
                std = NORMAL_STD if init.scheme == "normal" else 2 / sqrt(layer.embedding_dim)
                value = Stream(seed, f"{path}.{name}").normal(like.shape, std, like.dtype)
            elif name == "weight" and like.ndim > 1:
                value = _matrix(Stream(seed, f"{path}.{name}"), like, init)
            elif isinstance(layer, nn.Linear | RoutedLinear) and init.scheme == "torch":
                value = Stream(seed, f"{path}.{name}").uniform(like.shape, sqrt(1 / layer.in_features), like.dtype)
            else:
                value = torch.full(like.shape, float(name == "weight"), dtype=like.dtype)
            setattr(layer, name, nn.Parameter(value.to(device)))
