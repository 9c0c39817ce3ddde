"""The mathematics: norms, attention, the FFN, the block and a model, under their textbook names."""

from pyllm_core.nn.attention import MultiHeadAttention, create_causal_mask
from pyllm_core.nn.block import TransformerBlock
from pyllm_core.nn.ffn import ACTIVATIONS, FeedForward, FeedForwardSwiGLU
from pyllm_core.nn.model import LanguageModel
from pyllm_core.nn.norms import RMSNorm
from pyllm_core.nn.probe import Probe

__all__ = [
    "ACTIVATIONS",
    "FeedForward",
    "FeedForwardSwiGLU",
    "LanguageModel",
    "MultiHeadAttention",
    "Probe",
    "RMSNorm",
    "TransformerBlock",
    "create_causal_mask",
]
