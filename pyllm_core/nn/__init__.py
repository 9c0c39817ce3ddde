"""The mathematics: norms, attention, the FFN and the block, under their textbook names."""

from pyllm_core.nn.attention import MultiHeadAttention, create_causal_mask
from pyllm_core.nn.block import TransformerBlock
from pyllm_core.nn.ffn import ACTIVATIONS, FeedForward, FeedForwardSwiGLU
from pyllm_core.nn.norms import RMSNorm
from pyllm_core.nn.probe import Probe

__all__ = [
    "ACTIVATIONS",
    "FeedForward",
    "FeedForwardSwiGLU",
    "MultiHeadAttention",
    "Probe",
    "RMSNorm",
    "TransformerBlock",
    "create_causal_mask",
]
