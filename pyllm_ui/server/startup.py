"""Starting the server process."""

import gc
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module
from pkgutil import walk_packages

import streamlit as st

import pyllm_ui
from pyllm_core import experiments
from pyllm_core.experiments.infrastructure.devices import allow_only, unusable_devices
from pyllm_core.spec import Setup
from pyllm_ui.internals import streamlit_api
from pyllm_ui.server.jobs import jobs
from pyllm_ui.server.settings import settings
from pyllm_ui.state import schema
from pyllm_ui.state.schema import KEYS
from pyllm_ui.text.language import LANGUAGES, catalogue


def _bound_kernel_caches() -> None:
    """Limit the kernels that oneDNN and torch keep. By default each keeps 1,024, which takes some 500 MB."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "160")


def _try_devices() -> None:
    allow_only(settings().device)
    for device, reason in unusable_devices().items():
        print(f"{device.upper()} cannot be used, so the CPU takes its place: {reason}", flush=True)


def _modules_of_pages() -> list[str]:
    names = [module.name for module in walk_packages(pyllm_ui.__path__, "pyllm_ui.")]
    return [name for name in names if name.startswith(("pyllm_ui.features", "pyllm_ui.shell"))]


def _warm_up() -> None:
    """Do before the first visit whatever only the first visitor would wait for."""
    for module in ("plotly.io", "plotly.tools", "pandas", *_modules_of_pages()):
        import_module(module)
    for key in KEYS:
        schema.allowed(key)
    for language in LANGUAGES:
        catalogue(language)
    setup = Setup.of(runs=2)
    for experiment in (experiments.dropout_variance, experiments.block_stages):
        jobs().hold(experiment, partial(experiment, setup), "light", holder=None).future.exception()
    experiments.curve("silu").to_frame()
    # What exists now lives as long as the server; later collections need not walk through it.
    gc.collect()
    gc.freeze()


@asynccontextmanager
async def lifespan(_app: st.App) -> AsyncIterator[None]:
    streamlit_api.limit_uploads(settings().upload_mb)
    streamlit_api.stay_offline()
    _bound_kernel_caches()
    _try_devices()
    _warm_up()
    host, port, path = (st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath"))
    print(f"PyLLM Explorer is ready at http://{host}:{port}/{path.strip('/')}", flush=True)
    yield
