"""Where a model's config comes from: a preset, a file, a folder or the Hugging Face hub."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from pyllm_core.spec.config import ModelConfig
from pyllm_core.spec.importing import from_config_json
from pyllm_core.spec.json_file import MAX_BYTES
from pyllm_core.spec.presets import PRESETS
from pyllm_core.spec.refusal import N_, Refusal

_NAME = r"\w(?:[\w.-]{0,94}\w)?"
_HUB_ID = re.compile(
    rf"(?:(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/)?({_NAME}/{_NAME})(?:/(?:tree|blob|resolve|raw)/main(?:/config\.json)?)?/?(?:\?.*)?",
    re.ASCII,
)


def hub_id(text: str) -> str:
    """The id, from itself or from the address of the model's page."""
    if not (found := _HUB_ID.fullmatch(text.strip())) or re.search(r"\.\.|--|\.git$", found[1]):
        raise Refusal(N_("A hub id has the form owner/name, such as openai-community/gpt2."))
    return found[1]


@contextmanager
def hub_errors(name: str) -> Iterator[None]:
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except (httpx2.HTTPError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        # The client words some of the hub's answers as a miss in its own cache.
        answer = next((each for each in (error, error.__cause__) if isinstance(each, errors.HfHubHTTPError)), None)
        if answer is None:
            raise Refusal(
                N_("The hub cannot be reached from this machine, so {name} was not fetched."), name=name
            ) from None
        message = N_("The hub did not give {name} (status {status}). It may be misspelt, private, or behind a licence.")
        raise Refusal(message, name=name, status=answer.response.status_code) from None
    except OSError as error:
        raise Refusal(
            N_("{name} could not be stored: {reason}."), name=name, reason=error.strerror or str(error)
        ) from None


def hub_config_bytes(text: str, *, signed_in: bool = False) -> bytes:
    """Fetch config.json alone, into memory. Only if `signed_in` is this machine's hub token sent."""
    name = hub_id(text)
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

    headers, data = build_hf_headers(token=None if signed_in else False), b""
    with (
        hub_errors(name),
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
    """A preset, a config.json, its folder, or a hub id. It reads local paths, so it is not for a server's visitors."""
    if isinstance(name, str) and name.strip().lower() in PRESETS:
        return PRESETS[name.strip().lower()].model
    path = Path(name).expanduser()
    if isinstance(name, Path) or os.path.exists(path) or ("://" not in name and name.endswith(".json")):  # noqa: PTH110
        return from_config_json(config_bytes(path))
    if _HUB_ID.fullmatch(name.strip()):
        return from_config_json(hub_config_bytes(name, signed_in=True))
    near = get_close_matches(name[:60].lower(), PRESETS, 3) or PRESETS
    raise Refusal(
        N_("{name!r} is not a preset, a file, a folder or a hub id (owner/name). Presets: {presets}."),
        name=name,
        presets=", ".join(near),
    )
