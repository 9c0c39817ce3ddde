"""Launcher: `streamlit run app.py`."""

import streamlit as st

from pyllm_ui.server import lifespan, on_script_error
from pyllm_ui.settings import settings

settings()  # A mistyped setting stops here, with one line that names it.
app = st.App("pages/_shell.py", lifespan=lifespan, on_script_error=on_script_error)
