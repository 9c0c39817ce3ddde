"""Where a model's config comes from: a preset, a file, a folder or the Hugging Face hub."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from pyllm_core.spec.config import ModelConfig
from pyllm_core.spec.importing import Imported, import_config
from pyllm_core.spec.json_file import MAX_BYTES
from pyllm_core.spec.presets import PRESETS
from pyllm_core.spec.refusal import Refusal
from pyllm_core.text.translation import N_

if TYPE_CHECKING:
    from httpx2 import Response

_NAME = r"\w(?:[\w.-]{0,94}\w)?"
# The hub's oldest models have no owner. None of their names has a dot, which tells them from files and hosts.
_OWNERLESS = r"\w(?:[\w-]{0,94}\w)?"
_HUB_ID = re.compile(
    r"(?:(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/)?"
    rf"({_NAME}/{_NAME}|{_OWNERLESS})"
    r"(?:/(?:tree|blob|resolve|raw)/main(?:/config\.json)?)?/?(?:\?.*)?",
    re.ASCII,
)


def hub_id(text: str) -> str:
    """Return the id, from itself or from the address of the model's page."""
    text = text.strip()
    found = _HUB_ID.fullmatch(text)
    is_folder = re.fullmatch(f"{_OWNERLESS}/", text)
    if not found or is_folder or re.search(r"\.\.|--|\.(git|json)$", found[1]):
        raise Refusal(N_("A hub id has the form owner/name, such as openai-community/gpt2."))
    return found[1]


def _meaning(reply: "Response", signed_in: bool) -> str:
    """Return the message that explains an error reply from the hub."""
    status, code = reply.status_code, reply.headers.get("X-Error-Code")
    if code == "GatedRepo" and signed_in:
        return N_(
            "{name} is behind a licence. Accept the licence on the model's hub page, and then put that account's "
            "token in HF_TOKEN on the machine that runs PyLLM Explorer."
        )
    if code == "GatedRepo":
        return N_(
            "{name} is behind a licence. Accept the licence on the model's hub page, download config.json there, "
            "and upload it here."
        )
    if code == "EntryNotFound":
        return N_("{name} has no {file}, and no other format is read.")
    if reply.headers.get("X-Error-Message") == "Invalid credentials in Authorization header":
        return N_("The hub did not accept this machine's token, so {name} was not fetched. Check HF_TOKEN.")
    if status == 429:
        return N_("The hub is busy (status {status}), so {name} was not fetched. Try again in a few minutes.")
    if status >= 500:
        return N_("The hub is failing at the moment (status {status}), so {name} was not fetched. Try again later.")
    # The hub answers 401 for a model that does not exist, so that a private one cannot be told from it.
    if status in (401, 404) and code != "RevisionNotFound":
        return N_("{name} was not found on the hub (status {status}). It may be misspelt or private.")
    return N_("The hub refused to give {name} (status {status}).")


@contextmanager
def hub_errors(name: str, *, signed_in: bool = True) -> Iterator[None]:
    """Turn each failure of the hub's client into a refusal. Only calls to that client belong inside."""
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except (httpx2.HTTPError, OSError, RuntimeError, ValueError) as error:
        # The client wraps some failures: as a miss in its own cache, or as a ValueError if the download was forced.
        wrapped = isinstance(error, errors.LocalEntryNotFoundError) or type(error) is ValueError
        cause = (error.__cause__ or error) if wrapped else error
        values: dict[str, object] = {}
        match cause:
            case errors.HfHubHTTPError(response=reply):
                message = _meaning(reply, signed_in)
                values = {"status": reply.status_code, "file": reply.url.path.split("/")[-1]}
            case httpx2.HTTPError() | errors.OfflineModeIsEnabled():
                message = N_("The hub cannot be reached from this machine, so {name} was not fetched.")
            case errors.FileMetadataError():
                message = N_(
                    "The server did not answer as the hub does, so {name} was not fetched. "
                    "Check HF_ENDPOINT and any proxy."
                )
            case OSError(strerror=str(reason)):
                message, values = N_("{name} could not be stored: {reason}."), {"reason": reason}
            case _:
                # Xet, the hub's storage for large files, fails with built-in exceptions that carry only a text.
                message = N_(
                    "The download of {name} failed before its end. Check the network and the free disk space, and "
                    "try again. If it fails again, set HF_HUB_DISABLE_XET=1 on the machine that runs PyLLM Explorer."
                )
        raise Refusal(message, name=name, **values) from error


def hub_config_bytes(text: str, *, signed_in: bool = False) -> bytes:
    """Fetch config.json alone, into memory. Only if `signed_in` is this machine's hub token sent."""
    name = hub_id(text)
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

    headers, data = build_hf_headers(token=None if signed_in else False), b""
    with (
        hub_errors(name, signed_in=signed_in),
        get_session().stream("GET", hf_hub_url(name, "config.json"), headers=headers, timeout=10) as reply,
    ):
        hf_raise_for_status(reply)
        for piece in reply.iter_bytes(2**16):
            if len(data := data + piece) > MAX_BYTES:
                break
    return data


def config_bytes(path: Path) -> bytes:
    path = path / "config.json" if path.is_dir() else path
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(N_("Cannot read {path}: {reason}."), path=path, reason=error.strerror) from None


def find_model(name: str | Path) -> ModelConfig:
    """Return the config of a preset, a config.json, its folder, or a hub id. See `locate`."""
    return locate(name).model


def locate(name: str | Path) -> Imported:
    """Import a preset, a config.json, its folder, or a hub id.

    A name with no owner that resembles a preset is taken for a misspelling, and the hub is not asked. This reads local
    paths, so it is not for a server's visitors.
    """
    if isinstance(name, str) and name.strip().lower() in PRESETS:
        return Imported(PRESETS[name.strip().lower()].model, "preset", name, {})
    path = Path(name).expanduser()
    if isinstance(name, Path) or os.path.exists(path) or ("://" not in name and name.endswith(".json")):  # noqa: PTH110
        return import_config(config_bytes(path))
    near = get_close_matches(name[:60].lower(), PRESETS, 3)
    ownerless = re.fullmatch(_OWNERLESS, name.strip())
    if not _HUB_ID.fullmatch(name.strip()) or (ownerless and near):
        message = N_("{name!r} is not a preset, a file, a folder or a hub id (owner/name). Presets: {presets}.")
        raise Refusal(message, name=name, presets=", ".join(near or PRESETS))
    try:
        data = hub_config_bytes(name, signed_in=True)
    except Refusal as refusal:
        if not ownerless:
            raise
        message = N_("{name!r} is not a preset, a file or a folder. {reason} Presets: {presets}.")
        raise Refusal(message, name=name, reason=refusal, presets=", ".join(PRESETS)) from refusal
    return import_config(data)
