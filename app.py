"""Launcher: `streamlit run app.py`."""

import streamlit as st

from pyllm_ui.server.settings import settings
from pyllm_ui.server.startup import lifespan
from pyllm_ui.shell.errors import on_script_error

settings()  # A mistyped setting stops here, with one line that names it.
app = st.App("pages/_shell.py", lifespan=lifespan, on_script_error=on_script_error)
