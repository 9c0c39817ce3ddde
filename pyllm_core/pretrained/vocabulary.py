"""Text to tokens, and tokens to labels that a person can read."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer, decoders

from pyllm_core.pretrained.files import TOKENIZER
from pyllm_core.spec import Refusal
from pyllm_core.text.translation import N_

# Byte-level vocabularies write printable bytes as themselves, and the rest as the characters from 256 upwards.
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_TO_LATIN_1 = {256 + index: byte for index, byte in enumerate(_UNPRINTABLE)}


class Tokens(NamedTuple):
    """The first tokens of a text that has `total` in all. A label is the text that its token covers, as typed."""

    ids: tuple[int, ...]
    labels: tuple[str, ...]
    total: int


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception:  # The library raises nothing more specific.
            raise Refusal(N_("{file} is damaged or missing."), file=TOKENIZER) from None
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._markers = self._tokenizer.get_added_tokens_decoder()

    def ids(self, text: str) -> list[int]:
        """Return all of the text's token ids, with any that the tokenizer adds, such as a start token."""
        return list(self._tokenizer.encode(text).ids)

    def split(self, text: str, limit: int = 512) -> Tokens:
        """Return the text's first tokens with their labels.

        A marker that the tokenizer knows, such as `<|im_start|>`, is one token. Tokens that share a character are
        numbered: 我 1/2.
        """
        encoding, labels = self._tokenizer.encode(text), []
        groups: list[list[int]] = []
        cuts = [0]
        for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            # A token that the tokenizer adds has the span (0, 0), and shares no character with its neighbour.
            if groups and start < cuts[-1] and end > 0:
                groups[-1].append(token)
                cuts[-1] = max(cuts[-1], end)
            else:
                groups.append([token])
                cuts.append(max(cuts[-1], end))
        # A label begins where the last one ended, since some tokenizers leave a leading space out of a token's span.
        for ids, (start, end) in zip(groups, pairwise(cuts), strict=True):
            for index, token in enumerate(ids, 1):
                part = f" {index}/{len(ids)}" if len(ids) > 1 else ""
                labels.append(text[start:end] + part or self.label(token))
        return Tokens(tuple(encoding.ids[:limit]), tuple(labels[:limit]), len(labels))

    def label(self, token: int) -> str:
        """Return the text of one token. Bytes that are only part of a character show as \\xe6."""
        if token in self._markers:
            return str(self._markers[token].content)
        if (piece := self._tokenizer.id_to_token(token)) is None:
            return f"#{token}"
        if isinstance(self._tokenizer.decoder, decoders.ByteLevel) and max(map(ord, piece), default=0) < 324:
            return str(piece.translate(_TO_LATIN_1).encode("latin-1").decode(errors="backslashreplace"))
        return str(piece.replace("▁", " "))
