"""A model's files on disk: where they are, and whether they can be read."""

import json
from pathlib import Path

from huggingface_hub import try_to_load_from_cache
from safetensors import safe_open
from tokenizers import Tokenizer

from pyllm_core.spec import Refusal
from pyllm_core.spec.locating import hub_id
from pyllm_core.text.translation import N_

CONFIG, TOKENIZER = "config.json", "tokenizer.json"
SINGLE, INDEX = "model.safetensors", "model.safetensors.index.json"


def shards(index: Path) -> list[str]:
    """Return the names of the files that an index of shards lists."""
    try:
        return sorted({Path(name).name for name in json.loads(index.read_bytes())["weight_map"].values()})
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise Refusal(N_("{file} is damaged or missing."), file=INDEX) from None


def weight_files(folder: Path) -> list[str]:
    """Return the names of the weight files. As in transformers, the single file is preferred to an index of shards."""
    if (folder / SINGLE).is_file() or not (folder / INDEX).is_file():
        return [SINGLE]
    return shards(folder / INDEX)


def is_folder(name: str | Path) -> bool:
    """Tell a folder of the user's own, which is never written to, from a hub id."""
    return isinstance(name, Path) or Path(name).expanduser().is_dir()


def on_disk(name: str | Path) -> Path | None:
    """Return the folder itself, or a hub id's folder if all of it is in the cache. This never uses the network."""
    if is_folder(name):
        return Path(name).expanduser()
    if not isinstance(config := try_to_load_from_cache(hub_id(str(name)), CONFIG), str):
        return None
    folder = Path(config).parent
    try:
        files = (TOKENIZER, *weight_files(folder))
    except Refusal:  # With a damaged index, the shards are not known to be complete.
        return None
    return folder if all((folder / file).is_file() for file in files) else None


def is_damaged(path: Path) -> bool:
    """Tell whether a file cannot be parsed. Weights are judged by their header and length, not by their values."""
    try:
        if path.name == CONFIG:
            json.loads(path.read_bytes())
        elif path.name == INDEX:
            shards(path)
        elif path.name == TOKENIZER:
            Tokenizer.from_file(str(path))
        else:
            safe_open(path, "numpy")
    except Exception:  # The tokenizers library raises nothing more specific.
        return True
    return False


def damaged_file(folder: Path) -> str | None:
    """Return the name of the first damaged file in a folder that `on_disk` found, or None."""
    return next((file for file in (CONFIG, TOKENIZER, *weight_files(folder)) if is_damaged(folder / file)), None)
