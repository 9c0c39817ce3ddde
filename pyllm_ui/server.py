"""The server process: warming up, and the last resort for errors."""

import gc
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module

import streamlit as st
from streamlit import config, net_util

from pyllm_core import experiments
from pyllm_core.experiments.devices import allow_only, unusable_devices
from pyllm_core.spec import Setup
from pyllm_ui import link
from pyllm_ui.jobs import jobs
from pyllm_ui.language import LANGUAGES, _, catalogue
from pyllm_ui.settings import settings
from pyllm_ui.state import KEYS


def _stay_offline() -> None:
    """Before it refuses a websocket from another origin, Streamlit asks an outside service for this machine's IP."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def _bound_kernel_caches() -> None:
    """oneDNN and torch each keep the kernels of 1,024 matrix shapes, some 500 MB. They read these on first use."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "160")


def _try_devices() -> None:
    allow_only(settings().device)
    for device, reason in unusable_devices().items():
        print(f"{device.upper()} cannot be used, so the CPU takes its place: {reason}", flush=True)


def _warm_up() -> None:
    """Do before the first visit whatever only the first visitor would wait for."""
    for module in (
        "pyllm_ui.frame",
        "pyllm_ui.subject",
        "pyllm_ui.lesson.steps",
        "plotly.io",
        "plotly.tools",
        "pandas",
    ):
        import_module(module)
    for key in KEYS:
        link.allowed(key)
    for language in LANGUAGES:
        catalogue(language)
    setup = Setup.of(runs=2)
    for experiment in (experiments.dropout_variance, experiments.block_stages):
        with jobs().join(experiment, partial(experiment, setup), experiment.cost(setup)) as job:
            job.future.exception()
    experiments.curve("silu")
    # What exists now lives as long as the server; later collections need not walk through it.
    gc.collect()
    gc.freeze()


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[None]:
    config.set_option("server.maxUploadSize", settings().upload_mb)
    _stay_offline()
    _bound_kernel_caches()
    _try_devices()
    _warm_up()
    host, port, path = (st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath"))
    print(f"PyLLM Explorer is ready at http://{host}:{port}/{path.strip('/')}", flush=True)
    yield


def on_script_error(_error: Exception) -> bool:
    """Streamlit has logged the traceback; the visitor gets a sentence."""
    st.error(_("Something went wrong on this page. The server's log has the details."))
    return True
