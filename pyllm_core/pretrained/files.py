"""A model's files: found on disk, or fetched into the Hugging Face cache."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError
from tqdm import tqdm

from pyllm_core.spec import Refusal
from pyllm_core.spec.locating import hub_errors, hub_id
from pyllm_core.spec.refusal import N_

SINGLE, INDEX, TOKENIZER = "model.safetensors", "model.safetensors.index.json", "tokenizer.json"


def weight_files(folder: Path) -> list[str]:
    """Return the names of the weight files. As in transformers, the single file is preferred to an index of shards."""
    if (folder / SINGLE).is_file() or not (folder / INDEX).is_file():
        return [SINGLE]
    try:
        return sorted({Path(name).name for name in json.loads((folder / INDEX).read_bytes())["weight_map"].values()})
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Refusal(N_("{file} is damaged or missing."), file=INDEX) from None


def on_disk(name: str | Path) -> Path | None:
    """The folder itself, or a hub id's folder if all of it is in the cache. This never uses the network."""
    if isinstance(name, Path) or Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if not isinstance(config := try_to_load_from_cache(hub_id(name), "config.json"), str):
        return None
    folder = Path(config).parent
    return folder if all((folder / file).is_file() for file in (TOKENIZER, *weight_files(folder))) else None


def fetch(
    name: str,
    progress: Callable[[int, int], None] = lambda _done, _size: None,
    admit: Callable[[Path], object] = lambda _folder: None,
) -> Path:
    """Download what is missing. `progress` gets bytes done and in all, and `admit` the folder once it has config.json.

    Either may raise to stop the download.
    """
    if folder := on_disk(name):
        admit(folder)
        return folder
    repo, done, size = hub_id(name), 0, 0

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, **keywords: Any) -> None:
            super().__init__(disable=True)
            self.arrived = keywords.get("initial", 0)

        def update(self, n: int | None = 1) -> None:
            self.arrived += n or 0
            if size:
                progress(min(done + self.arrived, size), size)

    def size_of(file: str) -> int:
        try:
            return get_hf_file_metadata(hf_hub_url(repo, file)).size or 0
        except EntryNotFoundError:
            return 0

    with hub_errors(repo):
        folder = Path(hf_hub_download(repo, "config.json", tqdm_class=Reporter)).parent
        admit(folder)
        if not size_of(SINGLE) and size_of(INDEX):
            hf_hub_download(repo, INDEX, tqdm_class=Reporter)
        sizes = {file: size_of(file) for file in (TOKENIZER, *weight_files(folder))}
        if absent := [file for file in sizes if not sizes[file]]:
            raise Refusal(N_("{name} has no {file}, and no other format is read."), name=repo, file=absent[0])
        size = sum(sizes.values())
        for file in sizes:
            progress(done, size)
            hf_hub_download(repo, file, tqdm_class=Reporter)
            done += sizes[file]
    progress(size, size)
    return folder
