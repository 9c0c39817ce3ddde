"""Open a page under Streamlit's AppTest, and read what it drew."""

import json
from base64 import b64decode
from urllib.parse import parse_qsl, urlencode

import numpy as np
from streamlit.testing.v1 import AppTest

from tests.test_project import ROOT


def visit(page, query=""):
    app = AppTest.from_file(ROOT / "pages" / "_shell.py", default_timeout=120)
    if page != "home":
        app.switch_page(f"{page}.py")
    app.query_params.update(parse_qsl(query))
    return checked(app.run())


def checked(app):
    assert not app.exception, app.exception[0].stack_trace
    return app


def charts(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


def text(app):
    kinds = ("title", "markdown", "caption", "html", "info", "warning", "success", "header")
    return "\n".join(element.proto.body for kind in kinds for element in app.get(kind))


def sentences(app):
    """The running text, without tables."""
    return "\n".join(element.proto.body for kind in ("markdown", "caption", "info") for element in app.get(kind))


def click(app, key):
    return checked(app.button(key=key).click().run())


def enter(app, key, value):
    """Change a control, of whatever kind it is."""
    kinds = ("number_input", "text_input", "selectbox", "toggle", "slider", "select_slider")
    (control,) = (each for kind in kinds for each in app.get(kind) if each.key == key)
    return checked(control.set_value(value).run())


def reloaded(app, page):
    """A new visit at the same address."""
    return visit(page, urlencode(app.query_params, doseq=True))


def values(packed):
    """A trace's array, whether it was sent as a list or in binary."""
    if isinstance(packed, dict):
        flat = np.frombuffer(b64decode(packed["bdata"]), packed["dtype"])
        return flat.reshape([int(size) for size in packed.get("shape", "-1").split(",")])
    return np.array(packed, float)
