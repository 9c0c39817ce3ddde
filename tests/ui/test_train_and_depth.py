import csv
import json
import time
from threading import Event

import numpy as np
import pytest
from scipy.stats import ttest_rel

from pyllm_ui.server import races
from pyllm_ui.server.jobs import LEASE, jobs
from tests.ui.app import charts, checked, click, text, values, visit
from tests.ui.test_cli import pyllm

QUICK = "variants=relu,swiglu&race_width=16&race_layers=1&steps=20"


def started(query):
    return checked(visit("train", query).button(key="start").click().run())


def ended(app):
    if ticket := app.session_state["_race"]:
        ticket.job.future.exception(120)
    return app if app.warning else checked(app.run())


def test_a_link_starts_nothing(monkeypatch):
    monkeypatch.setattr(jobs(), "hold", None)
    assert "133,440" in text(visit("train", "start=true&steps=499"))
    assert visit("block", "weights=trained&steps=499").button(key="start")


def test_a_finished_race_has_a_verdict_and_opens_on_the_live_pages():
    app = ended(started(QUICK))
    assert "nats per byte" in text(app)
    assert len(charts(app)) == 5
    for page in ("activations", "block", "dropout"):
        assert "trained weights of layer 0" in text(visit(page, f"{QUICK}&weights=trained&contender=1"))


def test_the_chart_of_differences_shows_the_verdict():
    app = ended(started(f"{QUICK}&seed=3"))
    finals = [each.curves["held_out"][-1] for each in app.session_state["_race"].job.future.result().standings.values()]
    leader, other = sorted(finals, key=np.mean)
    dots, mean = charts(app)[0]["data"]
    assert values(dots["x"]) == pytest.approx(other - leader, abs=1e-6)
    centre, margin = values(mean["x"])[0], mean["error_x"]["value"]
    assert (centre - margin, centre + margin) == pytest.approx(
        tuple(ttest_rel(other, leader).confidence_interval()), abs=1e-6
    )


def test_a_link_to_a_race_on_someone_elses_text_shows_no_other_race():
    ended(started(QUICK))
    for page in ("train", "activations"):
        app = visit(page, f"{QUICK}&corpus=0123abcd&weights=trained")
        assert ("text is gone" in app.warning[0].value, charts(app)) == (True, [])
        assert charts(click(app, "built_in"))


def test_visitors_share_a_race_and_it_stops_with_the_last():
    first, second = (started(f"{QUICK}&steps=10000") for _ in range(2))
    job = first.session_state["_race"].job
    assert second.session_state["_race"].job is job
    checked(first.button(key="cancel").click().run())
    time.sleep(0.5)
    assert not job.future.done()
    assert "Your race is running" in [
        each.proto.label for each in checked(second.switch_page("depth.py").run()).get("page_link")
    ]
    checked(second.switch_page("train.py").run().button(key="cancel").click().run())
    assert type(job.future.exception(10)).__name__ == "CancelledError"


def test_a_watched_race_lives_on_and_an_unwatched_one_stops(clock):
    app = started(f"{QUICK}&steps=10001")
    job = app.session_state["_race"].job
    for page in ("train", "sizing", "train"):
        clock.now += LEASE - 1
        checked(app.switch_page(f"{page}.py").run())
        assert min(job.leases.values()) == clock.now + LEASE
    clock.now += LEASE + 1
    assert "nobody was watching" in ended(app).warning[0].value


def test_divergence_and_limits_are_messages():
    assert "diverged at step" in ended(started(f"{QUICK}&lr=10")).warning[0].value
    assert "diverged at step" in visit("block", f"{QUICK}&lr=10&weights=trained").warning[0].value
    assert "PYLLM_JOB_FLOPS" in started("steps=100000").warning[0].value
    assert "at least one" in ended(started("variants=none")).warning[0].value


def test_after_an_unforeseen_error_the_page_works_again(monkeypatch):
    go = Event()
    monkeypatch.setattr(races, "race", lambda *_: go.wait(60) / 0)
    app = started(f"{QUICK}&seed=77")
    go.set()
    app.session_state["_race"].job.future.exception(10)
    assert app.run().exception
    assert checked(app.run()).button(key="start")


def test_the_command_prints_a_table_csv_or_json():
    words = QUICK.split("&")
    assert "nats per byte" in pyllm("train", *words).stdout
    rows = list(csv.DictReader(pyllm("train", *words, "--csv").stdout.splitlines()))
    curves = json.loads(pyllm("train", *words, "--json").stdout)["curves"]
    assert (len(rows), float(rows[-1]["held_out"])) == (2 * 3 * 21, curves[-1]["held_out"])
    assert pyllm("train", "seeds=1").stderr == "pyllm: seeds takes 3 to 10.\n"
