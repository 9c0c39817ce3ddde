"""The Share control."""

from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from pyllm_ui import link, navigation, session
from pyllm_ui.language import _

_COPY = Path(__file__).with_name("assets").joinpath("copy.js").read_text(encoding="utf-8")


def address() -> str:
    page = navigation.current()
    base = (st.context.url or "").removesuffix(f"/{page}").rstrip("/")
    return f"{base}/{'' if page == 'home' else page}?{urlencode(link.encode(session.state()), safe=',')}"


def _panel() -> None:
    copy_box = st.components.v2.component("copy_box", js=_COPY, isolate_styles=False)
    copy_box(data={"url": address(), "name": _("Link to this view"), "copy": _("Copy link"), "copied": _("Copied")})
    st.caption(_("Whoever opens this link sees this page with these settings and the same numbers."))


def button() -> None:
    if st.button(_("Share"), key="share", icon=":material/share:", size="medium"):
        st.dialog(_("Share"), width="medium")(_panel)()
