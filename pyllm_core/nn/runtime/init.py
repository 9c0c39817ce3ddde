"""Initial weights, each tensor drawn from a stream of its own name."""

from math import sqrt

import torch
from torch import Tensor, nn
from torch.types import Device

from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec.config import InitConfig

NORMAL_STD = 0.02


def _matrix(stream: Stream, like: Tensor, init: InitConfig) -> Tensor:
    fan_out, fan_in = like.shape[-2:]
    match init.scheme:
        case "torch":
            return stream.uniform(like.shape, sqrt(1 / fan_in) * init.scale, like.dtype)
        case "xavier":
            return stream.uniform(like.shape, sqrt(6 / (fan_in + fan_out)) * init.scale, like.dtype)
        case "kaiming":
            return stream.normal(like.shape, sqrt(2 / fan_in) * init.scale, like.dtype)
        case "normal":
            return stream.normal(like.shape, NORMAL_STD * init.scale, like.dtype)


def _initial_value(layer: nn.Module, name: str, path: str, init: InitConfig, seed: int) -> Tensor:
    """Return a parameter's first value. Norms start as the identity, and only torch's scheme has random biases."""
    like, weight = layer.get_parameter(name), layer.get_parameter("weight")
    if isinstance(layer, nn.Embedding):
        std = NORMAL_STD if init.scheme == "normal" else 2 / sqrt(layer.embedding_dim)
        return Stream(seed, path).normal(like.shape, std, like.dtype)
    is_linear = weight.ndim > 1
    if name == "weight":
        return _matrix(Stream(seed, path), like, init) if is_linear else torch.ones(like.shape, dtype=like.dtype)
    if is_linear and init.scheme == "torch":
        return Stream(seed, path).uniform(like.shape, sqrt(1 / weight.size(-1)), like.dtype)
    return torch.zeros(like.shape, dtype=like.dtype)


def initialize(module: nn.Module, init: InitConfig, seed: int | None, device: Device) -> None:
    """Give real parameters to a module that was built on the meta device, unless it is to stay there.

    Without a seed, one is drawn from torch's global generator.
    """
    device = torch.device(device or torch.get_default_device())
    if device.type == "meta":
        return
    if seed is None:
        seed = int(torch.randint(2**62, ()))
    for path, layer in module.named_modules():
        for name, _empty in list(layer.named_parameters(recurse=False)):
            value = _initial_value(layer, name, f"{path}.{name}", init, seed)
            setattr(layer, name, nn.Parameter(value.to(device)))
