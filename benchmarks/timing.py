"""Median times of a function or of a whole process."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from statistics import median


def milliseconds(function: Callable[[], object], repeats: int = 7) -> float:
    """After one call to warm up."""
    return 1000 * median(timeit.repeat(function, number=1, repeat=repeats + 1)[1:])


def process_milliseconds(*arguments: str, repeats: int = 5) -> float:
    return milliseconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), repeats)
