"""Text to tokens, and tokens to labels that a person can read."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer, decoders

from pyllm_core.pretrained.files import TOKENIZER
from pyllm_core.spec import Refusal
from pyllm_core.spec.refusal import N_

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
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def split(self, text: str, limit: int = 512) -> Tokens:
        """A typed `<s>` is three characters and no command. Tokens that share a character are numbered: 我 1/2."""
        encoding, labels, reached = self._tokenizer.encode(text), [], 0
        for (start, end), group in groupby(zip(encoding.offsets, encoding.ids, strict=True), lambda pair: pair[0]):
            ids = [token for _span, token in group]
            # Some tokenizers leave a token's leading space out of its span.
            covered, reached = text[min(start, reached) : end], max(reached, end)
            for index, token in enumerate(ids, 1):
                labels.append((covered + f" {index}/{len(ids)}" * (len(ids) > 1)) if covered else self.label(token))
        return Tokens(tuple(encoding.ids[:limit]), tuple(labels[:limit]), len(labels))

    def label(self, token: int) -> str:
        """A token on its own. Bytes that are only part of a character show as \\xe6."""
        if (piece := self._tokenizer.id_to_token(token)) is None:
            return f"#{token}"
        if isinstance(self._tokenizer.decoder, decoders.ByteLevel) and max(map(ord, piece), default=0) < 324:
            return str(piece.translate(_TO_LATIN_1).encode("latin-1").decode(errors="backslashreplace"))
        return str(piece.replace("▁", " "))
