"""Lets one thread at a time use the GPU.

torch's MPS back end can end the whole process when two threads use it at once (pytorch issue 197805). Long work
offers its turn at every checkpoint, so short work never waits for more than one step of it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, get_ident

SHARED_DEVICES = {"cpu"}
"""Any number of threads may use these at once."""

_gpu, _next_in_line = Lock(), Lock()
_owner: int | None = None


def has_turn() -> bool:
    return _owner == get_ident()


def _take() -> None:
    global _owner
    # A waiting thread holds the second lock, so the thread that has just had its turn cannot jump the queue.
    with _next_in_line:
        _gpu.acquire()
    _owner = get_ident()


def _give_up() -> None:
    global _owner
    _owner = None
    _gpu.release()


@contextmanager
def turn_on(device: str) -> Iterator[None]:
    """Wait until no other thread uses the device, and keep the others off it until the block ends."""
    if device in SHARED_DEVICES or has_turn():
        yield
        return
    _take()
    try:
        yield
    finally:
        if has_turn():  # An interrupt can come while `offer_turn` waits to get the turn back.
            _give_up()


def offer_turn() -> None:
    """Let a waiting thread use the GPU, and then take it back."""
    if has_turn() and _next_in_line.locked():
        _give_up()
        _take()
