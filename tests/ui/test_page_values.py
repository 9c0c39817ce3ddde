"""The figures in a page's sentences and tables are the right ones, in the right places."""

import re
from threading import Event

import pytest
from torch.nn import functional as F

from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.training import RaceConfig
from pyllm_ui.server import races
from tests.core.by_hand import close, forward, stack_by_hand, tiny, train_runs
from tests.ui.app import charts, sentences, text, values, visit

TINY = "n_embed=8&heads=2&hidden=12&batch=2&tokens=5&runs=20&device=cpu"


def row(app, first_cell):
    """The other cells of the last table row that begins with this one."""
    *_, cells = re.findall(rf"<tr><td>{first_cell}</td>(.*?)</tr>", text(app))
    return re.findall(r"<td[^>]*>(.*?)</td>", cells)


def written(*figures):
    return [f"{float(figure):#.3g}" for figure in figures]


def test_depth_tells_the_first_block_from_the_last():
    app, sizes = visit("depth", f"{TINY}&depth=3&overlay=residual"), stack_by_hand(tiny(), 3)
    first, _middle, last = sizes["gradient"]
    assert row(app, "With residuals") == written(sizes["stream"][-1], first, last, first / last)
    assert "norm is {} at the first block and {} at the last.".format(*written(first, last)) in sentences(app)
    for chart, quantity in zip(charts(app), ("stream", "branches", "gradient"), strict=True):
        close(values(chart["data"][0]["y"]), sizes[quantity])


def test_dropout_quotes_a_std_and_not_a_variance():
    (std,) = written(train_runs(tiny(), 20, 0.1).var(0).mean().sqrt())
    assert f"a typical std of {std} in train mode" in sentences(visit("dropout", f"view=spread&{TINY}"))


def test_the_cosine_is_that_of_the_whole_block():
    seen = forward(tiny())
    (cosine,) = written(F.cosine_similarity(seen.resid_pre, seen.resid_post, dim=-1).mean())
    assert f"has cosine {cosine} with its input" in sentences(visit("block", f"view=branches&{TINY}"))


def test_the_table_of_tensors_ends_in_their_total():
    assert row(visit("parameters", TINY), "Total") == ["", "", str(4 * 8 * 8 + 3 * 8 * 12 + 2 * 8)]


def test_a_quarter_of_a_race_in_ten_seconds_leaves_thirty(monkeypatch, clock):
    at_a_quarter, finish = Event(), Event()

    def race(*_arguments):
        checkpoint(0.25)
        at_a_quarter.set()
        finish.wait(60)

    monkeypatch.setattr(races, "race", race)
    ticket = races.Ticket(races.RaceRequest(RaceConfig.of(steps=1), 0, "cpu", digest="a stand-in"))
    try:
        assert at_a_quarter.wait(60)
        clock.now += 10
        assert ticket.seconds_left() == pytest.approx(30)
    finally:
        ticket.cancel()
        finish.set()
