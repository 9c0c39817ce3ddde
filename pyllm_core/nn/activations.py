"""The activation functions."""

from torch import Tensor, nn

from pyllm_core.spec.variants import Activation


class SquaredReLU(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.relu().square()


ACTIVATIONS: dict[Activation, nn.Module] = {
    "relu": nn.ReLU(),
    "gelu": nn.GELU(),
    "gelu_tanh": nn.GELU(approximate="tanh"),
    "silu": nn.SiLU(),
    "relu2": SquaredReLU(),
    "identity": nn.Identity(),
    "sigmoid": nn.Sigmoid(),
    "leaky_relu": nn.LeakyReLU(0.01),
    "mish": nn.Mish(),
}
