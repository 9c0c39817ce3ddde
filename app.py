"""Launcher: `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from pyllm_ui.server.compression import CompressedAssets
from pyllm_ui.server.settings import settings
from pyllm_ui.server.startup import lifespan
from pyllm_ui.shell.errors import on_script_error

settings()  # A mistyped setting stops here, with one line that names it.
app = st.App(
    "pages/_shell.py", lifespan=lifespan, middleware=[Middleware(CompressedAssets)], on_script_error=on_script_error
)
