"""Each step's answer and figures, held to values worked out apart from the library."""

import os
import re
from typing import get_args
from urllib.parse import parse_qsl

import pytest

from pyllm_core.pretrained import fetch
from pyllm_ui.features.lesson.steps import STEPS
from pyllm_ui.state import link
from pyllm_ui.state.schema import StepName
from tests.test_project import ROOT
from tests.ui.app import charts, checked, text, visit
from tests.ui.test_pages import untranslated
from tests.ui.test_pretrained_page import offering
from tests.ui.test_train_and_depth import ended

EXPECTED = {
    "larger": (2, "4,722,432 and attention 2,359,296"),
    "expansion": (1, "66.7% to 80.0%"),
    "model": (0, "45.5%.*31.0%"),
    "heads": (0, "852,480"),
    "width": (1, "2,048, for 4,718,592 .* adds 50%"),
    "linear": (0, "leaves 0.0% .* leaves [12]"),
    "negative": (2, "-0.1700 and SiLU to -0.2785"),
    "dead": (0, r"(49|50)\.\d% of the values are zero, yet 0.0% .* and [1-9]\d% die"),
    "gate": (2, "-0.2785 to 3.93"),
    "branches": (2, r"It is 0\.9[89]"),
    "mixing": (1, "22 change, and 0 .* alone 1 "),
    "norms": (0, "-1.342, -0.447, 0.447, 1.342.*0.365, 0.730, 1.095, 1.461"),
    "dropout": (1, r"(0\.99|1\.00)\d x,.* 0\.11\d x².* is 0\."),
    "place": (1, r"gives [1-9]\.\d times .* zero 19%"),
    "context": (2, "57%, against 4%"),
    "memory": (1, "13 GiB.* 100 GiB before.* 16 bytes"),
    "kv": (2, "16 GiB to 4 GiB.* 12%"),
    "residual": (2, r"e-1\d.*e-1\d"),
    "placement": (1, r"gives 3\..*pre-norm 1\..*RMS [34]\."),
}


def test_every_step_has_a_name_in_links_and_a_line_in_the_guide():
    assert [*STEPS, "claims"] == list(get_args(StepName)) == [*EXPECTED, "race", "neuron", "claims"]
    guide = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"`(\w+)` (\d+)", guide)) == {name: str(step.minutes) for name, step in STEPS.items()}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_explanation_is_what_the_experiment_shows(name):
    answer, figures = EXPECTED[name]
    app = visit("lesson", f"step={name}&n_embed=8&ffn=glu&preset=gpt2")
    assert not charts(app)
    checked(app.button(key=f"guess_{answer}").click().run())
    assert app.success[0].value == f"Right: {STEPS[name].choices[answer]}"
    assert re.search(figures, text(app))
    assert len(charts(app)) == 1
    assert untranslated(visit("lesson", f"step={name}&guess=0&lang=zh")) == []


@pytest.mark.parametrize("name", EXPECTED)
def test_a_step_opens_on_its_page_and_leads_back(name):
    query = visit("lesson", f"step={name}&guess=1").get("page_link")[-1].proto.query_string
    page = visit(STEPS[name].page, query)
    assert (bool(charts(page)), len(page.warning)) == (True, 0)
    (back,) = (each.proto for each in page.get("page_link") if each.proto.label == "Back to the lesson")
    assert link.decode(dict(parse_qsl(back.query_string)))[0].lesson.options() == {"step": name, "guess": 1}


def test_a_detour_gives_the_visitors_settings_back():
    app = visit("lesson", "n_embed=512&step=kv&guess=0")
    app.query_params.clear()
    app.query_params.update(parse_qsl(app.get("page_link")[-1].proto.query_string))
    (back,) = (
        each.proto
        for each in checked(app.switch_page("sizing.py").run()).get("page_link")
        if "Back" in each.proto.label
    )
    assert dict(parse_qsl(back.query_string)) == {
        "v": "1",
        "view": "steps",
        "n_embed": "512",
        "step": "kv",
        "guess": "0",
    }


def test_a_wrong_guess_is_shown_beside_the_answer_and_the_next_step_asks_afresh():
    app = checked(visit("lesson").button(key="guess_0").click().run())
    assert app.info[0].value == "Your guess: Attention  \nThe experiment: **The FFN**"
    assert checked(app.button(key="next").click().run()).query_params == {"v": "1", "step": "expansion"}


def test_the_race_step_trains_only_on_a_click():
    assert "can skip" in text(visit("lesson", "step=race"))
    app = visit("lesson", "step=race&guess=1")
    assert "_race" not in app.session_state
    assert "SwiGLU beats GELU" in text(ended(checked(app.button(key="start").click().run())))


@pytest.mark.skipif(not os.environ.get("REAL_MODELS"), reason="downloads GPT-2; set REAL_MODELS=1")
def test_the_neuron_step(monkeypatch):
    fetch("openai-community/gpt2")
    with offering(monkeypatch, models="openai-community/gpt2"):
        app = visit("lesson", "step=neuron&guess=1")
    assert (app.success[0].value, "10 of its top 10" in text(app)) == ("Right: Years", True)


def test_the_claims():
    page = text(visit("lesson", "view=claims"))
    for computed in (
        "33.3%, 50.0%, 66.7% and 80.0%",
        "45.5% in GPT-2 small, 56.8% in GPT-2 medium and 64.2%",
        "100,761,600 and 201,449,472, of 354,823,168",
        "2,147,483,648 and 4,328,521,728, of 6,738,415,616",
        "-0.1381, -0.1646 and 0.4354. The value -0.1700 is its minimum, which lies at -0.752",
        "+50.0% at width 128, +12.5% at 256, +0.0% at 768 and +0.8%",
        "falls to -0.2785",
        "19% of the values are zeroed and not 10%, and a unit input gets variance 0.2346 and not 0.1111",
        "reversed by 0.000",
        "1.636 against 1.679",
    ):
        assert computed in page
    assert 15 < int(re.search(r"leaves (\d+)%", page)[1]) < 25
    assert untranslated(visit("lesson", "view=claims&lang=zh")) == []
