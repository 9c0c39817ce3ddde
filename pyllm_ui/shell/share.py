"""The Share dialog: the link and its QR code, the presenter's options, and files to take home."""

from html import escape
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import segno
import streamlit as st

from pyllm_core.export import standalone_script
from pyllm_core.text.formats import excerpt
from pyllm_core.text.translation import _
from pyllm_ui.server.settings import settings
from pyllm_ui.state import saved, session
from pyllm_ui.state.registry import HOME, PAGES
from pyllm_ui.widgets import about, controls, navigation, notes, uploads
from pyllm_ui.widgets.about import About

_COPY = (Path(__file__).parents[1] / "assets" / "copy.js").read_text(encoding="utf-8")


def address() -> str:
    """Return the full link to the present view."""
    page = session.page_name()
    base = str(settings().public_url or (st.context.url or "").removesuffix(f"/{page}")).rstrip("/")
    return f"{base}/{'' if page == HOME else page}?{urlencode(session.visit().query, safe=',')}"


def is_local(url: str) -> bool:
    """Tell whether the address leads each visitor to their own machine."""
    host = urlsplit(url).hostname or "localhost"
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.split(".")[-1] == "localhost"


def _described(subject: About) -> list[str]:
    return [_("{title}: {value}", title=title, value=excerpt(value)) for title, value in subject.labelled().items()]


def _promise() -> str:
    """Say what a person who opens the link will get."""
    state = session.state()
    if about.weights_in_use() == "trained" and state.corpus:
        return _(
            "The link does not carry your text. Whoever opens it is asked for the same file before they see a model."
        )
    if about.weights_in_use() == "trained":
        return _("The link carries the race's settings, not its weights. Whoever opens it may have to train it again.")
    if state.display.view == "time":
        return _("Whoever opens this link sees this page with these settings. Times are measured afresh.")
    return _("Whoever opens this link sees this page with these settings and the same numbers.")


def _link() -> None:
    url = address()
    st.text("\n".join(_described(about.page())))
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
    st.caption(_promise())


def _presenting() -> None:
    controls.toggle("present")
    controls.pills("hide")
    st.caption(_("The link carries both choices. Hidden controls keep their values, and Share always stays."))


def _load(_name: str, data: bytes) -> None:
    state, problems, page = saved.loads(data)
    session.replace(state.replace(lang=state.display.lang or session.state().display.lang), problems)
    st.session_state["_sharing"] = False
    navigation.go(page if page in PAGES else session.page_name())


def _save_button(label: str, text: str, name: str, mime: str) -> None:
    st.download_button(label, text, name, mime, key=f"save_{name}", on_click="ignore", icon=":material/download:")


def _script() -> None:
    if (exported := about.block()) is None:
        return
    subject, setup = exported
    lines = _described(subject)
    if about.weights_in_use() != "random":
        lines.append(_("The script builds this block's design with random weights, not with the trained ones."))
    elif stand_in := notes.stand_in_sentence(session.state().design):
        lines.append(stand_in)
    _save_button(_("PyTorch script of this block"), standalone_script(setup, lines), "block.py", "text/x-python")
    st.text("\n".join(lines))


def _files() -> None:
    configuration = saved.dumps(session.state(), session.page_name())
    _save_button(_("Save the configuration"), configuration, "pyllm.json", "application/json")
    _script()
    uploads.file_input(_("Load a configuration"), "configuration_file", _load, type="json")
    uploads.show_refusal("configuration_file")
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
    uploads.forget_refusal("configuration_file")


def button() -> None:
    st.button(_("Share"), key="share", icon=":material/share:", size="medium", on_click=_set_open, args=(True,))
    if st.session_state.get("_sharing"):
        st.dialog(_("Share"), width="medium", on_dismiss=lambda: _set_open(False))(_dialog)()
