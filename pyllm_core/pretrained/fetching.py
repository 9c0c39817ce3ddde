"""Downloading a model's files from the hub into the Hugging Face cache."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, RevisionNotFoundError
from tqdm import tqdm

from pyllm_core.pretrained.files import (
    CONFIG,
    INDEX,
    SINGLE,
    TOKENIZER,
    damaged_file,
    is_damaged,
    is_folder,
    on_disk,
    shards,
)
from pyllm_core.spec import Refusal
from pyllm_core.spec.locating import hub_errors, hub_id
from pyllm_core.text.translation import N_


def _size(repo: str, revision: str, file: str) -> int | None:
    """Ask the hub for a file's size in bytes. A mirror may not tell it."""
    return get_hf_file_metadata(hf_hub_url(repo, file, revision=revision)).size


def _exists(repo: str, revision: str, file: str) -> bool:
    with hub_errors(repo):
        try:
            _size(repo, revision, file)
        except HfHubHTTPError as error:
            if error.response.status_code != 404 or isinstance(error, RevisionNotFoundError):
                raise
            return False
    return True


def _transfer(repo: str, revision: str, file: str, report: Callable[[int], None], *, force: bool = False) -> Path:
    """Download one file into the cache. `report` gets the number of its bytes that have arrived."""
    furthest = 0
    stops: list[Exception] = []

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, **keywords: Any) -> None:
            super().__init__(disable=True)
            self.arrived = keywords.get("initial", 0)

        def update(self, n: int | None = 1) -> None:
            nonlocal furthest
            self.arrived += n or 0
            # Xet counts a file on two bars, as it is received and as it is written.
            furthest = max(furthest, self.arrived)
            try:
                report(furthest)
            except Exception as stop:
                stops.append(stop)
                raise

    try:
        with hub_errors(repo):
            return Path(hf_hub_download(repo, file, revision=revision, force_download=force, tqdm_class=Reporter))
    finally:
        # An exception from `report` is the caller's own, whatever the client or `hub_errors` made of it.
        if stops:
            raise stops[0] from None


def _download(repo: str, revision: str, file: str, report: Callable[[int], None] = lambda _arrived: None) -> Path:
    """Return a readable copy of one file. The client trusts its cache, so a damaged copy is replaced by force."""
    path = _transfer(repo, revision, file, report)
    if is_damaged(path) and is_damaged(_transfer(repo, path.parent.name, file, report, force=True)):
        raise Refusal(N_("{file} arrived damaged. The hub's own copy of {name} may be broken."), file=file, name=repo)
    return path


def _needed(repo: str, commit: str) -> dict[str, int | None]:
    """Return the tokenizer's file and the weight files, with their sizes."""
    weights = [SINGLE]
    if not _exists(repo, commit, SINGLE) and _exists(repo, commit, INDEX):
        weights = shards(_download(repo, commit, INDEX))
    with hub_errors(repo):
        return {file: _size(repo, commit, file) for file in (TOKENIZER, *weights)}


def fetch(
    name: str,
    progress: Callable[[int, int | None], None] = lambda _done, _size: None,
    admit: Callable[[Path], object] = lambda _folder: None,
) -> Path:
    """Download what is missing or damaged, all from one commit, and return the folder. A folder is left as it is.

    `progress` gets the bytes done and the bytes in all, or None if the hub does not tell them. `admit` gets the folder
    once it has config.json. Either may raise to stop the download.
    """
    if (folder := on_disk(name)) and (is_folder(name) or not damaged_file(folder)):
        admit(folder)
        return folder
    repo = hub_id(name)
    with hub_errors(repo):
        # This fails at once if the hub is busy or out of reach, where a download would retry for minutes.
        _size(repo, "main", CONFIG)
    # Asking for `main` records its commit for `on_disk`. The cache names the folder after that commit.
    folder = _download(repo, "main", CONFIG).parent
    admit(folder)
    sizes = _needed(repo, folder.name)
    total = sum(filter(None, sizes.values())) if all(sizes.values()) else None

    def report(before: int, arrived: int) -> None:
        progress(min(before + arrived, total) if total else before + arrived, total)

    done = 0
    for file in sizes:
        progress(done, total)
        done += _download(repo, folder.name, file, partial(report, done)).stat().st_size
    progress(done, done)
    return folder
