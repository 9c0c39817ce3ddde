"""The Share dialog: the link and its QR code, the presenter's options, and files to take home."""

from html import escape
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import segno
import streamlit as st

from pyllm_core.spec import Refusal
from pyllm_core.spec.script import standalone_script
from pyllm_ui import controls, navigation, panels, saved, session
from pyllm_ui.language import _
from pyllm_ui.problems import worded
from pyllm_ui.settings import settings

_COPY = Path(__file__).with_name("assets").joinpath("copy.js").read_text(encoding="utf-8")


def address() -> str:
    page = navigation.current()
    base = str(settings().public_url or (st.context.url or "").removesuffix(f"/{page}")).rstrip("/")
    return f"{base}/{'' if page == 'home' else page}?{urlencode(session.visit().query, safe=',')}"


def is_local(url: str) -> bool:
    """Whether the address leads each visitor to their own machine."""
    host = urlsplit(url).hostname or "localhost"
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.split(".")[-1] == "localhost"


def _link() -> None:
    url = address()
    copy_box = st.components.v2.component("copy_box", js=_COPY, isolate_styles=False)
    copy_box(data={"url": url, "name": _("Link to this view"), "copy": _("Copy link"), "copied": _("Copied")})
    if is_local(url):
        st.info(
            _(
                "This address works on this computer only. To serve a room, start the app with "
                "`--server.address 0.0.0.0`, then open it at this computer's network address "
                "or set `PYLLM_PUBLIC_URL` to that address."
            )
        )
    try:
        # Black on white in both themes: many scanners cannot read an inverted code.
        code = segno.make_qr(url).png_data_uri(scale=4, border=4, dark="black", light="white")
    except segno.DataOverflowError:
        st.info(_("This link is too long for a QR code. Copy it, or shorten the text."))
    else:
        label = escape(_("QR code of the link"))
        st.html(f'<img class="qr" src="{code}" alt="{label}">')
    st.caption(_("Whoever opens this link sees this page with these settings and the same numbers."))


def _presenting() -> None:
    controls.toggle("present")
    controls.pills("hide")
    st.caption(_("The link carries both choices. Hidden controls keep their values, and Share always stays."))


def _load() -> None:
    if (file := st.session_state["configuration_file"]) is None:
        return
    try:
        state, problems, page = saved.loads(file.getvalue())
    except Refusal as error:
        st.session_state["_unreadable"] = worded(error)
        return
    session.replace(state.replace(lang=state.look.lang or session.state().look.lang), problems)
    st.session_state["_sharing"] = False
    navigation.go(page if page in navigation.PAGES else navigation.current())


def _files() -> None:
    state = session.state()
    with st.container(horizontal=True):
        for label, data, name, mime in (
            (_("Save the configuration"), saved.dumps(state, navigation.current()), "pyllm.json", "application/json"),
            (_("PyTorch script of this block"), standalone_script(state.setup), "block.py", "text/x-python"),
        ):
            st.download_button(
                label, data, name, mime, key=f"save_{name}", on_click="ignore", icon=":material/download:"
            )
    panels.stand_in_note()
    st.file_uploader(_("Load a configuration"), "json", key="configuration_file", on_change=_load)
    if message := st.session_state.pop("_unreadable", None):
        st.error(message)
    st.caption(_("Each chart has a button that saves it as an image, and each table one that saves it as CSV."))


def _dialog() -> None:
    # A control in a dialog reruns the dialog alone, but the page and the address have to follow it.
    if st.query_params.to_dict() != session.visit().query:
        st.rerun()
    # That rerun can rebuild the dialog in the browser, so the server remembers which tab is open.
    tabs = st.tabs([_("Link"), _("Present"), _("Files")], key="share_tab", on_change="rerun")
    for tab, draw in zip(tabs, (_link, _presenting, _files), strict=True):
        with tab:
            draw()


def _set_open(is_open: bool) -> None:
    st.session_state["_sharing"] = is_open


def button() -> None:
    st.button(_("Share"), key="share", icon=":material/share:", size="medium", on_click=_set_open, args=(True,))
    if st.session_state.get("_sharing"):
        st.dialog(_("Share"), width="medium", on_dismiss=lambda: _set_open(False))(_dialog)()
