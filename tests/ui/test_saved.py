import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyllm_core.spec import Refusal
from pyllm_ui.shell import share
from pyllm_ui.state import saved
from pyllm_ui.state.schema import KEYS, State
from tests.ui.test_link import states


@given(states)
def test_any_state_round_trips(state):
    assert saved.loads(saved.dumps(state, "block").encode()) == (state, [], "block")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_format_1_file_as_editors_save_it(encoding):
    text = '{\r\n"v": 1, "page": "dropout", "n_embed": "512", "ffn": "GELU", "rope": true, "curves": ["silu"]\r\n}'
    expected = State.of(n_embed=512, ffn="gelu", rope=True, curves={"silu"})
    assert saved.loads(text.encode(encoding)) == (expected, [], "dropout")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "line 1"),
        (b"\x89PNG\r\n\x1a\n", "not JSON text"),
        (b"[" * 50_000, "not JSON text"),
        (b"[1]", "not an object"),
        (b'{"model_type": "gpt2", "n_embd": 768}', "not a configuration"),
        (b" " * 1_000_001, "over the limit"),
    ],
    ids=range(6),
)
def test_other_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(Refusal, match=cause):
        saved.loads(data)


anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from([*KEYS, "page"]), anything))
def test_any_values_give_a_state_and_name_the_bad_keys(values):
    _state, problems, _page = saved.loads(json.dumps({"v": 1, **values}).encode())
    assert {problem.key for problem in problems if problem.kind == "value"} <= values.keys()


@pytest.mark.parametrize(
    ("host", "local"),
    [
        ("localhost", True),
        ("app.localhost", True),
        ("127.0.0.2", True),
        ("[::1]", True),
        ("0.0.0.0", True),
        ("192.0.2.7", False),
        ("localhost.example", False),
    ],
)
def test_which_addresses_students_cannot_reach(host, local):
    assert share.is_local(f"http://{host}:8501/") == local
