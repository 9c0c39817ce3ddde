"""The last resort when a page fails."""

import streamlit as st

from pyllm_core.text.translation import _


def on_script_error(_error: Exception) -> bool:
    """Show the visitor one sentence. Streamlit has already logged the traceback."""
    st.error(_("Something went wrong on this page. The server's log has the details."))
    return True
