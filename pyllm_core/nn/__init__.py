"""The mathematics, under its textbook names. Start reading at block.py, and then attention.py and ffn.py.

`observe("name", x)` in a forward pass just returns `x`. It marks a tensor that experiments can look at.
"""

from pyllm_core.nn.activations import ACTIVATIONS
from pyllm_core.nn.attention import MultiHeadAttention
from pyllm_core.nn.block import TransformerBlock
from pyllm_core.nn.experts import MixtureOfExperts
from pyllm_core.nn.ffn import FeedForward, FeedForwardSwiGLU
from pyllm_core.nn.masks import create_causal_mask
from pyllm_core.nn.model import LanguageModel
from pyllm_core.nn.norms import RMSNorm
from pyllm_core.nn.rope import RotaryEmbedding
from pyllm_core.nn.runtime.probe import Probe

__all__ = [
    "ACTIVATIONS",
    "FeedForward",
    "FeedForwardSwiGLU",
    "LanguageModel",
    "MixtureOfExperts",
    "MultiHeadAttention",
    "Probe",
    "RMSNorm",
    "RotaryEmbedding",
    "TransformerBlock",
    "create_causal_mask",
]
