"""The undocumented names of torch and Streamlit that the project uses. These tests fail when one of them moves."""

import inspect
import json

import pytest
import streamlit as st
import torch
from streamlit import net_util
from streamlit.runtime.scriptrunner import ScriptRunContext
from streamlit.testing.v1 import AppTest
from streamlit.web.server.server_util import is_url_from_allowed_origins

from pyllm_core import torch_internals
from pyllm_ui.internals import streamlit_api


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
def test_onednn_computes_a_linear_layer():
    x, weight, bias = torch.randn(3, 5, 8), torch.randn(4, 8), torch.randn(4)
    assert torch_internals.HAS_ONEDNN_LINEAR
    torch.testing.assert_close(torch_internals.onednn_linear(x, weight, bias), x @ weight.T + bias)


def test_the_adamw_step_is_that_of_the_class():
    ours, moments, step = torch.linspace(-1, 1, 6), torch.zeros(2, 6), torch.zeros(())
    theirs = ours.clone().requires_grad_()
    optimiser = torch.optim.AdamW([theirs], lr=0.1)
    for gradient in torch.randn(3, 6):
        torch_internals.adamw_step(ours, gradient, moments, step, 0.1)
        theirs.grad = gradient
        optimiser.step()
    torch.testing.assert_close(ours, theirs.detach())


def test_a_run_knows_whether_back_or_forward_started_it():
    assert "is_history_navigation" in inspect.getsource(ScriptRunContext)
    assert not streamlit_api.is_serving_a_page()


def test_the_upload_limit_can_be_set():
    before = st.get_option("server.maxUploadSize")
    streamlit_api.limit_uploads(before + 1)
    assert st.get_option("server.maxUploadSize") == before + 1
    streamlit_api.limit_uploads(before)


def test_refusing_another_origin_looks_nothing_up(monkeypatch):
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("looked up an address"))
    streamlit_api.stay_offline()
    assert not is_url_from_allowed_origins("http://elsewhere.example")


def test_the_streamlit_command_runs(capsys):
    with pytest.raises(SystemExit):
        streamlit_api.run_command(["--version"])
    assert st.__version__ in capsys.readouterr().out


def test_an_unchecked_figure_reaches_the_page_as_it_is():
    def page():
        import streamlit as st

        from pyllm_ui.internals.streamlit_api import UncheckedFigure

        st.plotly_chart(UncheckedFigure({"data": [{"type": "bar", "not_in_the_schema": 1}], "layout": {}}))

    (chart,) = AppTest.from_function(page).run().get("plotly_chart")
    assert json.loads(chart.proto.spec)["data"] == [{"type": "bar", "not_in_the_schema": 1}]
