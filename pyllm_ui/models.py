"""The pretrained models that the operator lists, and the one shared copy of each that is loaded."""

from functools import cache
from pathlib import Path
from threading import Lock

from cachetools import LRUCache

from pyllm_core.experiments.experiment import inference
from pyllm_core.nn.model import LanguageModel
from pyllm_core.pretrained import Vocabulary, load_model, read_config
from pyllm_core.spec import ModelConfig, Refusal, model_parts, total
from pyllm_core.spec.refusal import N_
from pyllm_ui.formats import byte_size
from pyllm_ui.settings import settings

_lock = Lock()


@cache
def listed() -> dict[str, str]:
    """From the name that visitors see to a hub id or folder. A folder shows by its last part alone."""
    entries = filter(None, map(str.strip, settings().models.split(",")))
    return {Path(entry).resolve().name if Path(entry).expanduser().is_dir() else entry: entry for entry in entries}


def named(typed: str) -> str | None:
    """The listed name that a link means, with or without the owner and in any case."""
    wanted = typed.strip().lower()
    short = {name.lower().split("/")[-1]: name for name in listed()}
    exact = {name.lower(): name for name in listed()}
    # A folder stands in for the hub's model of the same name.
    return exact.get(wanted) or short.get(wanted) or exact.get(wanted.split("/")[-1] if wanted.count("/") == 1 else "")


def _bytes(config: ModelConfig) -> int:
    return 4 * total(model_parts(config))


def admit(folder: Path) -> ModelConfig:
    config, limit = read_config(folder), settings().model_memory
    if _bytes(config) > limit:
        message = N_("This model needs {needs} of memory, and the limit is {allows} (PYLLM_MODEL_MEMORY).")
        raise Refusal(message, needs=byte_size(_bytes(config)), allows=byte_size(limit))
    return config


@cache
def _loaded() -> LRUCache[tuple[Path, str], tuple[LanguageModel, Vocabulary]]:
    return LRUCache(settings().model_memory, lambda pair: _bytes(pair[0].config))


def load(folder: Path, device: str) -> tuple[LanguageModel, Vocabulary]:
    with _lock:
        if (folder, device) not in (loaded := _loaded()):
            needs = _bytes(admit(folder))
            while loaded.currsize + needs > loaded.maxsize:
                loaded.popitem()
            with inference(False):
                loaded[folder, device] = load_model(folder, device), Vocabulary(folder)
        return loaded[folder, device]
