"""Launcher: `streamlit run app.py`."""

import streamlit as st

from pyllm_ui.server import lifespan, on_script_error

app = st.App("pages/_shell.py", lifespan=lifespan, on_script_error=on_script_error)
