"""Open a page under Streamlit's AppTest, and read what it drew."""

import json
from urllib.parse import parse_qsl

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
