"""Published weights in our own block. Only JSON and safetensors files are read: no pickle and no remote code."""

from pyllm_core.pretrained.fetching import fetch
from pyllm_core.pretrained.files import on_disk
from pyllm_core.pretrained.vocabulary import Tokens, Vocabulary
from pyllm_core.pretrained.weights import load_model, read_config

__all__ = ["Tokens", "Vocabulary", "fetch", "load_model", "on_disk", "read_config"]
