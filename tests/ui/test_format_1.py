"""Links and saved configurations of format 1, with what they mean. These open the same in every release."""

import json
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyllm_core.experiments import block_stages, dropout_variance
from pyllm_core.spec import PRESETS, ModelConfig, summary
from pyllm_ui.state import link, saved, schema
from pyllm_ui.state.registry import PAGES
from pyllm_ui.state.schema import KEYS, State, b_options
from tests.test_project import ROOT
from tests.ui.app import charts, visit
from tests.ui.test_link import decode, values

SAMPLES = json.loads((ROOT / "tests" / "ui" / "format_1.json").read_text(encoding="utf-8"))


def meaning(state):
    return {key: link.as_text(value) for key, value in state.options().items() if key != "b"}


def test_defaults():
    assert meaning(State()).items() >= SAMPLES["defaults"].items()


@pytest.mark.parametrize("name", SAMPLES["presets"])
def test_presets(name):
    assert decode(f"preset={name}")[0].options() == decode(SAMPLES["presets"][name])[0].options() | {"preset": name}
    assert name in PRESETS


@pytest.mark.parametrize("sample", SAMPLES["links"], ids=lambda sample: sample["link"][:40])
def test_links_and_their_saved_form(sample):
    state, problems = decode(sample["link"])
    assert (problems, saved.loads(json.dumps(sample["saved"]).encode()).state) == ([], state)
    assert summary(state.design)["total"] == sample["total"]
    assert summary(ModelConfig.pick(b_options(state.options())))["total"] == sample["total_of_b"]


def test_a_seed_keeps_its_numbers():
    setup = decode("v=1&seed=7&device=cpu")[0].setup
    measured = [block_stages(setup).stats["mlp_out"].mean, dropout_variance(setup).train]
    assert measured == pytest.approx(SAMPLES["seed_7"], rel=1e-4)


def small(key):
    """Valid values that keep a block quick to run."""
    rule = schema.allowed(key)
    if rule.whole and not key.endswith("seed"):
        low, high = map(int, rule.bounds)
        return st.integers(low, min(high, low + 9)).map(str)
    return values(key).map(link.as_text)


pairs = st.sampled_from(KEYS).flatmap(
    lambda key: st.tuples(st.just(key), small(key) | small(key) | st.text(max_size=9))
)


@pytest.mark.parametrize("page", PAGES)
@settings(max_examples=25)
@given(st.lists(pairs, min_size=8, max_size=40), st.text(max_size=30), st.data())
def test_any_string_gives_a_page_or_a_message(page, chosen, tail, data):
    view = data.draw(st.sampled_from([*PAGES[page].views] or ["auto"]))
    app = visit(page, urlencode([("n_embed", 16), ("runs", 3), *chosen, ("view", view), *parse_qsl(tail)]))
    assert charts(app) or app.warning or app.info or page == "lesson"
