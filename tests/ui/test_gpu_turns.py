"""One thread at a time uses a GPU. The CPU plays the GPU's part here."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from pyllm_core import experiments
from pyllm_core.experiments.infrastructure import turns
from pyllm_core.experiments.infrastructure.progress import checkpoint
from pyllm_core.nn import LanguageModel, TransformerBlock
from pyllm_core.spec import Setup
from tests.ui.app import charts, visit
from tests.ui.test_train_and_depth import QUICK, ended, started


@pytest.fixture(autouse=True)
def cpu_as_a_gpu(monkeypatch):
    monkeypatch.setattr(turns, "SHARED_DEVICES", set())


def test_every_page_runs_its_model_in_its_turn(monkeypatch):
    had_turn = []

    def watched(method):
        return lambda *args, **keywords: had_turn.append(turns.has_turn()) or method(*args, **keywords)

    monkeypatch.setattr(TransformerBlock, "forward", watched(TransformerBlock.forward))
    monkeypatch.setattr(LanguageModel, "unembed", watched(LanguageModel.unembed))
    race = f"{QUICK}&seed=4401"
    for page, query in [
        ("train", race),
        ("dropout", f"{race}&weights=trained"),
        ("block", "seed=4401"),
        ("depth", "seed=4401&depth=2"),
        ("pretrained", "text=whose turn&view=edit"),
        ("activations", "text=whose turn&weights=pretrained&view=zeros"),
    ]:
        had_turn.clear()
        assert charts(ended(started(query)) if page == "train" else visit(page, query))
        assert set(had_turn) == {True}, page


def test_short_work_gets_its_turn_in_the_middle_of_long_work():
    began, may_end = Event(), Event()

    def long_work():
        with turns.turn_on("cpu"):
            began.set()
            while not may_end.wait(0.001):
                checkpoint()
            return turns.has_turn()

    with ThreadPoolExecutor(2) as pool:
        long = pool.submit(long_work)
        try:
            assert began.wait(30)
            assert pool.submit(experiments.dropout_variance, Setup.of(n_embed=16)).result(30).train > 0
        finally:
            may_end.set()
        assert long.result(30)


def test_turns_never_overlap():
    inside = []

    def work(thread):
        with turns.turn_on("cpu"):
            for _ in range(50):
                inside.append(thread)
                Event().wait(0.0002)
                assert inside.pop() == thread and not inside
                checkpoint()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
