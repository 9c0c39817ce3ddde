"""Downloading a listed model from a page: the offer, and the progress that all of the model's visitors see."""

from functools import partial
from math import inf
from pathlib import Path
from typing import NoReturn

import streamlit as st

from pyllm_core.experiments.infrastructure.progress import monitor
from pyllm_core.pretrained import fetch, on_disk
from pyllm_core.pretrained.files import damaged_file, is_folder
from pyllm_core.spec import Refusal
from pyllm_core.text.formats import byte_size
from pyllm_core.text.translation import N_, _
from pyllm_ui.server import models
from pyllm_ui.server.jobs import Job, jobs
from pyllm_ui.server.settings import DOWNLOAD_BYTES
from pyllm_ui.text.messages import worded
from pyllm_ui.widgets.running import NotRun, wait_for

_latest: dict[str, Job] = {}
"""Each model's latest download, whoever started it."""


def _fetch(source: str) -> Path:
    # The hub's client may report from threads of its own, which do not see the job's monitor.
    report = monitor.get()
    assert report is not None
    return fetch(source, lambda done, size: report(done / size if size else 0.0, (done, size)), models.admit)


def _start(name: str) -> None:
    # The hub's client cannot resume a file, so a download goes on to its end even if the visitor leaves.
    work = partial(_fetch, models.listed()[name])
    _latest[name] = jobs().hold(("download", name), work, "download", holder=None, seconds=inf)
    st.session_state[f"_download_{name}"] = _latest[name]


def _progress(job: Job) -> str:
    if job.progress is None:
        return _("Starting the download…")
    done, size = job.progress
    if size is None:
        return _("Downloading: {done} so far", done=byte_size(done))
    return _("Downloading: {done} of {size}", done=byte_size(done), size=byte_size(size))


def _follow(name: str) -> Refusal | None:
    """Show the model's download until it ends. If it failed, each visitor who watched it gets the reason once."""
    key = f"_download_{name}"
    if name in _latest and not _latest[name].future.done():
        st.session_state[key] = _latest[name]
    if job := st.session_state.get(key):
        try:
            wait_for(job, partial(_progress, job))
        except Refusal as refusal:
            return refusal
        finally:
            if job.future.done():
                del st.session_state[key]
    return None


def _offer(name: str, label: str, failure: Refusal | None) -> NoReturn:
    if failure:
        st.error(worded(failure))
    st.button(label, key="download", type="primary", icon=":material/download:", on_click=_start, args=(name,))
    raise NotRun


def load_or_offer(name: str, device: str) -> models.Loaded:
    """Load a listed model. If it is a hub model with a missing or damaged file, offer a download and stop the page."""
    source, failure = models.listed()[name], _follow(name)
    if (folder := on_disk(source)) is None:
        st.info(
            _(
                "This model is not on the server yet. Download it once here or, for a room with no internet, run "
                "`pyllm fetch {name}` beforehand.",
                name=name,
            )
        )
        size = byte_size(DOWNLOAD_BYTES[name]) if name in DOWNLOAD_BYTES else _("size shown as it starts")
        _offer(name, _("Download ({size})", size=size), failure)
    try:
        return models.load(folder, device)
    except Refusal:
        if is_folder(source) or (file := damaged_file(folder)) is None:
            raise
    message = N_("The server's copy of {file} is damaged. Download it again here, or run `pyllm fetch` for this model.")
    st.warning(worded(Refusal(message, file=file)))
    _offer(name, _("Download again"), failure)
