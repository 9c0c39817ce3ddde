import re
from itertools import permutations

import pytest

from tests.ui.app import charts, click, sentences, values, visit

VANISHING, EXPLODING, PLACEMENT = (f"ready_{index}" for index in range(3))


def ready(key, query="depth=48&tokens=8"):
    return click(visit("depth", f"{query}&overlay=off"), key)


def test_the_stack_that_vanishes_is_named_and_its_line_is_marked_to_the_end():
    app = ready(VANISHING)
    assert "**With residuals.** The signal grows" in sentences(app)
    block = int(re.search(r"\*\*Without residuals.\*\* The signal vanishes: from block (\d+) on", sentences(app))[1])
    stream, _branches, gradient = charts(app)
    _kept, line, zeros = stream["data"]
    assert values(zeros["x"]).tolist() == list(range(block, 49))
    assert 0 < values(line["y"])[block - 1] < 1e-40
    assert (gradient["data"][-1]["name"], len(values(gradient["data"][-1]["x"]))) == ("Exactly 0", 48)


def test_the_stack_that_overflows_is_named():
    app = ready(EXPLODING)
    assert re.search(r"\*\*Kaiming.\*\* The signal explodes until it overflows float32 at block 3\d", sentences(app))
    assert re.search(r"\*\*Xavier.\*\* The signal explodes, from RMS [\d.]+ to [\d.]+e\+(09|1\d)", sentences(app))
    assert [trace["legendgroup"] for trace in charts(app)[0]["data"] if trace["name"] == "Overflowed"] == ["Kaiming"]


@pytest.mark.parametrize("depth", [16, 48])
def test_the_placements_are_compared_as_in_the_lesson(depth):
    said = sentences(ready(PLACEMENT, f"depth={depth}"))
    assert float(re.search(r"Under post-norm the last block's gradient is ([\d.]+) times", said)[1]) > 2.5


@pytest.mark.parametrize(("first", "second"), list(permutations([VANISHING, EXPLODING, PLACEMENT], 2)))
def test_a_ready_experiment_is_the_same_whatever_came_before(first, second):
    small = "n_embed=16&depth=2"
    assert click(ready(first, f"{small}&qkv_bias=true"), second).query_params == ready(second, small).query_params
