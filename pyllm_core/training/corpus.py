"""Text to train on, and its split into training and held-out bytes."""

import unicodedata
from functools import cache
from typing import NamedTuple

import chardet
import numpy as np
import torch
from torch import Tensor

from pyllm_core.spec import Refusal
from pyllm_core.spec.race import HELD_OUT_TOKENS, RaceConfig
from pyllm_core.text.translation import N_

MIN_BYTES, MAX_BYTES = 10_000, 20_000_000


@cache
def python_docs() -> str:
    """Return the language reference that comes with Python, each paragraph once."""
    from pydoc_data.topics import topics

    return "\n\n".join(dict.fromkeys(part for topic in topics.values() for part in topic.split("\n\n")))


def read_text(data: bytes) -> str:
    """Decode a text file. The result is the same whichever encoding and line ends it was saved with."""
    if len(data) > MAX_BYTES:
        raise Refusal(N_("The file is over the limit of {limit:,} bytes."), limit=MAX_BYTES)
    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=MAX_BYTES,
        prefer_superset=True,
        no_match_encoding=None,
    )["encoding"]
    if encoding is None or "\0" in (text := data.decode(encoding, errors="replace")):
        raise Refusal(N_("The file is not plain text. Save it as a .txt file, for example in UTF-8."))
    lines = unicodedata.normalize("NFC", text).strip("\ufeff\x1a").splitlines()
    return "\n".join(map(str.rstrip, lines)).strip()


class Split(NamedTuple):
    """Bytes to train on, and held-out windows of shape (windows, tokens + 1) from the last tenth of the text.

    No window, nor any 64 bytes in a row from one, occurs in `train`.
    """

    train: Tensor
    held_out: Tensor


def split(text: str, config: RaceConfig) -> Split:
    data, size = text.encode(), config.tokens + 1
    if len(data) < MIN_BYTES:
        raise Refusal(
            N_("The text is too short: it has {size:,} bytes, and needs at least {least:,}."),
            size=len(data),
            least=MIN_BYTES,
        )
    cut, wanted = len(data) * 9 // 10, HELD_OUT_TOKENS // config.tokens
    train, starts = data[:cut][: config.train_bytes], range(cut, len(data) - size + 1, size)
    windows = [data[start : start + size] for start in starts[:: max(1, len(starts) // (2 * wanted))]]
    if not (unseen := [window for window in windows if not _overlaps(window, train)]):
        raise Refusal(N_("The text's last tenth only repeats what comes before it, so nothing can be held out."))
    chosen = np.linspace(0, len(unseen) - 1, min(wanted, len(unseen))).round().astype(int)
    return Split(_tensor(train), _tensor(b"".join(unseen[index] for index in chosen)).view(-1, size))


def _overlaps(window: bytes, train: bytes) -> bool:
    """Tell whether the window shares a passage with the training text. Any shared 64 bytes hold one of its pieces."""
    return any(window[start : start + 48] in train for start in range(0, max(1, len(window) - 47), 16))


def _tensor(data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)
