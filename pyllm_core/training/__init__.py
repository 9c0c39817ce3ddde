"""Races between small language models made of our block."""

from pyllm_core.spec.race import RACES, RaceConfig
from pyllm_core.training.corpus import python_docs, read_text
from pyllm_core.training.racing import race
from pyllm_core.training.results import Results
from pyllm_core.training.verdict import verdict

__all__ = ["RACES", "RaceConfig", "Results", "python_docs", "race", "read_text", "verdict"]
