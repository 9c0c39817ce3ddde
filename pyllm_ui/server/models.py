"""The pretrained models that the operator lists, and the one shared copy of each that is loaded."""

from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from pyllm_core.experiments.infrastructure.experiment import inference
from pyllm_core.experiments.infrastructure.turns import turn_on
from pyllm_core.nn.model import LanguageModel
from pyllm_core.pretrained import Vocabulary, load_model, read_config
from pyllm_core.spec import ModelConfig, Refusal, model_parts, total
from pyllm_core.text.formats import byte_size
from pyllm_core.text.translation import N_
from pyllm_ui.server.settings import settings

_lock, _loading = Lock(), Lock()
_alive: WeakValueDictionary[tuple[Path, str], LanguageModel] = WeakValueDictionary()


@cache
def listed() -> dict[str, str]:
    """Return each model's hub id or folder, by the name that visitors see. A folder shows by its last part alone."""
    entries = filter(None, map(str.strip, settings().models.split(",")))
    return {Path(entry).resolve().name if Path(entry).expanduser().is_dir() else entry: entry for entry in entries}


def named(typed: str) -> str | None:
    """Return the listed name that a link means, with or without the owner and in any case."""
    wanted = typed.strip().lower()
    short = {name.lower().split("/")[-1]: name for name in listed()}
    exact = {name.lower(): name for name in listed()}
    # A folder stands in for the hub's model of the same name.
    return exact.get(wanted) or short.get(wanted) or exact.get(wanted.split("/")[-1] if wanted.count("/") == 1 else "")


def _bytes(config: ModelConfig) -> int:
    return 4 * total(model_parts(config))


def admit(folder: Path) -> ModelConfig:
    """Return the model's config, or refuse a model that is too large for this server."""
    config, limit = read_config(folder), settings().model_memory
    if _bytes(config) > limit:
        message = N_("This model needs {needs} of memory, and the limit is {allows} (PYLLM_MODEL_MEMORY).")
        raise Refusal(message, needs=byte_size(_bytes(config)), allows=byte_size(limit))
    return config


class Loaded(NamedTuple):
    model: LanguageModel
    vocabulary: Vocabulary


@cache
def _kept() -> LRUCache[tuple[Path, str], Loaded]:
    return LRUCache(settings().model_memory, lambda loaded: _bytes(loaded.model.config))


def load(folder: Path, device: str) -> Loaded:
    """Return the shared copy of a model. One loads at a time, but nobody waits for a model that they do not use."""
    key, kept = (folder, device), _kept()
    with _lock:
        if loaded := kept.get(key):
            return loaded
    with _loading:
        needs = _bytes(admit(folder))
        with _lock:
            if loaded := kept.get(key):
                return loaded
            while kept.currsize + needs > kept.maxsize:
                kept.popitem()
        # A model that was dropped while a page or a job still used it comes back, and is not loaded twice.
        with turn_on(device), inference(False):
            _alive[key] = model = _alive.get(key) or load_model(folder, device)
        loaded = Loaded(model, Vocabulary(folder))
        with _lock:
            kept[key] = loaded
        return loaded
