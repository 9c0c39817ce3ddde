"""Ends a command with one line when its input cannot be used."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyllm_core.spec import Refusal


@contextmanager
def one_line_refusals() -> Iterator[None]:
    try:
        yield
    except (Refusal, MemoryError) as error:
        raise SystemExit(" ".join(f"pyllm: {error}".splitlines())) from None
