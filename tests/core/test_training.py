import unicodedata
from importlib.metadata import distributions

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.training import plain_run
from pyllm_core.experiments import through_depth
from pyllm_core.experiments.depth import layer_of, loss_of
from pyllm_core.experiments.infrastructure.progress import monitor
from pyllm_core.experiments.infrastructure.subject import seeded_input
from pyllm_core.spec import VARIANTS, Refusal, Setup, model_parts, total
from pyllm_core.training import RACES, RaceConfig, python_docs, race, read_text, verdict
from pyllm_core.training.corpus import split
from pyllm_core.training.ensemble import SeedEnsemble

QUICK = RaceConfig.of(variants={"relu", "swiglu"}, race_width=16, race_layers=1, steps=20)
CHINESE = "\n".join(f"第{n}课：前馈网络对每个词元单独计算，共{n * n}步。" for n in range(400))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.02)])
def test_the_curves_are_those_of_a_plain_loop(dtype, tolerance):
    results = race(QUICK.replace(race_dtype=dtype), seed=5, device="cpu")
    for name, model in QUICK.contenders().items():
        expected = plain_run(model, QUICK, split(python_docs(), QUICK), seed=7)
        assert results.standings[name].curves["held_out"][1:, 2] == pytest.approx(expected, abs=tolerance)


def test_a_race_repeats_exactly_whoever_else_is_in_it():
    config = QUICK.replace(race_dropout=0.2)
    assert race(config).rows()[:63] == race(config.replace(variants={"relu", "glu", "reglu"})).rows()[:63]


def test_the_finished_model_has_the_final_scores():
    config = QUICK.replace(race_dtype="float32", lr=0.1, race_dropout=0.3)
    standing, windows = race(config, device="cpu").standings["relu"], split(python_docs(), config).held_out.long()
    model, hidden = standing.trained(), []
    model.blocks[0].ffn.down.register_forward_pre_hook(lambda _layer, inputs: hidden.append(inputs[0] == 0))
    loss = torch.nn.functional.cross_entropy(model(windows[:, :-1]).mT, windows[:, 1:])
    expected = [loss, hidden[0].float().mean(), hidden[0].flatten(0, 1).all(0).float().mean()]
    assert [standing.curves[name][-1, 0] for name in ("held_out", "silent", "dead")] == pytest.approx(
        list(map(float, expected)), abs=1e-4
    )


def test_contenders_see_the_same_batches_and_seeds_do_not():
    text = split(python_docs(), QUICK)
    first, second = (SeedEnsemble(model, QUICK, text, 0, "cpu").next_batch() for model in QUICK.contenders().values())
    assert first.equal(second)
    assert not first[0].equal(first[1])


@given(st.sampled_from(["ffn", "expansion", "dropout", "norm_place"]), st.integers(32, 512), st.integers(1, 12))
def test_budgets_match(vary, width, layers):
    config = RaceConfig.of(
        vary=vary, race_width=width, race_layers=layers, variants=set(VARIANTS), expansions={"1", "8"}
    )
    counts = [total(model_parts(model)) for model in config.contenders().values()]
    assert max(counts) / min(counts) < (1.03 if vary == "expansion" else 1.01)


@given(st.integers(8, 256), st.integers(1, 6))
def test_an_expansion_is_what_its_name_says(width, layers):
    config = RaceConfig.of(vary="expansion", expansions={"1", "2", "4", "8"}, race_width=width, race_layers=layers)
    assert [model.block.hidden / model.block.n_embed for model in config.contenders().values()] == [1, 2, 4, 8]


def test_long_windows_share_no_passage_with_the_training_text():
    train, held_out = (each.numpy() for each in split(python_docs(), RaceConfig.of(race_tokens=512)))
    known = train.tobytes()
    assert not any(window[at : at + 64].tobytes() in known for window in held_out for at in range(450))


def test_divergence_has_its_step_and_leaves_the_verdict():
    results = race(QUICK.replace(lr=10))
    assert all(1 <= step <= 20 for standing in results.standings.values() for step in standing.diverged)
    assert (verdict(results.standings), results.rows()[-1]["held_out"]) == ([], None)


def test_dropout_helps_on_little_data():
    plain, dropped = (each.curves for each in race(RACES["overfitting"]).standings.values())
    assert (plain["train"][-1] < dropped["train"][-1]).all()
    assert (plain["held_out"][-1] > dropped["held_out"][-1]).all()
    assert plain["held_out"][-1].mean() > plain["held_out"].mean(1).min() + 0.2


def test_a_monitor_can_stop_a_race():
    def stop(_done, _results):
        raise KeyboardInterrupt

    threads, token = torch.get_num_threads(), monitor.set(stop)
    with pytest.raises(KeyboardInterrupt):
        race(QUICK.replace(steps=100_000))
    monitor.reset(token)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("text", [python_docs(), CHINESE], ids=["english", "chinese"])
def test_held_out_text_is_not_in_the_training_text(text):
    train, held_out = (each.numpy() for each in split(text, RaceConfig()))
    assert len(held_out) > 20
    assert not any(window.tobytes() in train.tobytes() for window in held_out)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_as_editors_save_it(encoding):
    assert read_text((CHINESE.replace("\n", "\r\n") + "\r\n").encode(encoding)) == CHINESE


def test_real_utf_8_files_stay_utf_8():
    """Packages' descriptions are mostly English, with a stray name such as Mickaël in watchdog's."""
    texts = [text for package in distributions() if not (text := package.read_text("METADATA") or "").isascii()]
    assert len(texts) > 20
    for text in texts:
        assert read_text(text.encode()).split() == unicodedata.normalize("NFC", text).split()


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("第{}課：前饋網路對每個詞元單獨計算，殘差連接讓訊號通過。", "big5"),
        ("第{}回：フィードフォワード層は各トークンを別々に処理します。", "cp932"),
        ("Урок {}: сеть обрабатывает каждый токен отдельно.", "cp1251"),
        ("Leçon {} : le réseau traite chaque élément séparément, c’est sûr.", "cp1252"),
        ("Lesson {}: 前馈网络", "utf-16-le"),
    ],
)
def test_other_languages_in_their_usual_encodings(line, encoding):
    text = "\n".join(map(line.format, range(300)))
    assert read_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"short", "too short"),
        (b"", "too short"),
        (b"again " * 5000, "repeats"),
        (bytes(range(256)) * 99, "not plain text"),
        (b"a" * 20_000_001, "over the limit"),
    ],
    ids=range(5),
)
def test_unusable_text_is_refused(data, cause):
    with pytest.raises(Refusal, match=cause):
        race(QUICK, read_text(data))


@pytest.mark.parametrize(
    ("options", "normed"),
    [({}, True), ({"norm_place": "post", "experts": 3}, True), ({"residual": False, "ffn": "gelu"}, False)],
)
def test_depth_equals_plain_autograd(options, normed):
    setup = Setup.of(n_embed=32, dtype="float64", device="cpu", **options)
    blocks, (x, mask), sizes = [layer_of(setup, layer, normed).eval() for layer in range(5)], seeded_input(setup), []
    for block in blocks:
        x = block(x, mask)
        sizes.append(x.square().mean().sqrt().item())
    loss_of(setup, x, normed).backward()
    squares = [
        sum(p.grad.square().sum() for name, p in block.named_parameters() if "norm" not in name and "bias" not in name)
        for block in blocks
    ]
    result = through_depth(setup, 5, normed)
    assert result.gradient == pytest.approx([each.sqrt().item() for each in squares], rel=1e-5)
    assert result.stream[1:] == pytest.approx(sizes, rel=1e-5)
    assert not blocks[0].attn.q.weight.equal(blocks[1].attn.q.weight)
