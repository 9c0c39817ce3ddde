from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyllm_core.spec import PRESETS
from pyllm_ui.state import link, schema
from pyllm_ui.state.schema import DEFAULTS, KEYS, State, fit, gathered
from tests import strategies


def decode(query):
    return link.decode(dict(parse_qsl(query, keep_blank_values=True)))


def values(key):
    return strategies.values(schema.allowed(key))


imports = st.sampled_from([preset.model for preset in PRESETS.values()])
states = st.fixed_dictionaries({}, optional={key: values(key) for key in KEYS} | {"imported": imports}).map(
    lambda options: State.of(**fit(DEFAULTS | gathered(options, {})))
)


@settings(max_examples=200)
@given(states)
def test_any_state_round_trips(state):
    assert decode(urlencode(link.encode(state))) == (state, [])


@settings(max_examples=300)
@given(
    st.dictionaries(
        st.sampled_from([*KEYS, "v", "imported"]) | st.text(),
        st.text() | st.integers().map(str) | st.floats().map(str) | st.sampled_from(["auto", "9" * 5000]),
    )
)
def test_any_query_gives_a_state_whose_own_link_is_clean(query):
    state, problems = link.decode(query)
    assert {problem.key for problem in problems} <= {*KEYS, "v"}
    assert link.decode(link.encode(state)) == (state, [])


def test_a_default_state_has_the_shortest_link():
    assert link.encode(State()) == {"v": "1"}


@pytest.mark.parametrize(
    "typed",
    [
        "n_embed=1024&heads=8&ffn=gelu_tanh&lang=zh",
        "v=1&N_Embed=1,024&num_heads=8&ffn=GELU-tanh&lang=zh-CN",
        "n-embed=%201024%20&heads=8.0&ffn=GELU+(tanh)&lang=ZH&seed=",
        "n_embed=１０２４&amp;heads=8&amp;ffn=gelu_tanh&lang=zh_Hans&utm_source=chat&fbclid=x&from=timeline&s=20&t=5",
    ],
)
def test_links_as_people_type_them(typed):
    assert decode(typed) == (State.of(n_embed=1024, heads=8, ffn="gelu_tanh", lang="zh"), [])


@pytest.mark.parametrize(
    ("bad", "key", "kind"),
    [
        ("n_embed=wide", "n_embed", "value"),
        ("n_embed=-8", "n_embed", "value"),
        ("n_embed=1e999", "n_embed", "value"),
        ("dropout=nan", "dropout", "value"),
        ("dropout=1", "dropout", "value"),
        ("drop_ffn_output=nan", "drop_ffn_output", "value"),
        ("expansion=inf", "expansion", "value"),
        ("preset=gpt9", "preset", "value"),
        ("heads=5", "heads", "clash"),
        ("n_embedd=512", "n_embed", "spelling"),
        ("v=2", "v", "version"),
    ],
)
def test_a_bad_key_is_named_and_the_rest_applies(bad, key, kind):
    assert decode(f"{bad}&seed=5") == (State.of(seed=5), [(key, kind)])


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_applied_first(name):
    state, problems = decode(f"seed=3&preset={name}")
    assert (state.design, state.run.seed, problems) == (PRESETS[name].model, 3, [])
    assert link.encode(state) == {"v": "1", "preset": name, "seed": "3"}


def test_a_key_can_undo_its_preset():
    state, _problems = decode("preset=llama-2-70b&hidden=auto&rope=off")
    assert (state.design.block.hidden, state.design.block.attention.rope) == (22_016, False)
