import shutil
from contextlib import contextmanager

import pytest
from huggingface_hub import constants
from tokenizers import Tokenizer

from pyllm_core.experiments import reading
from pyllm_core.text.formats import visible
from pyllm_ui.server import models
from pyllm_ui.server.settings import Settings
from pyllm_ui.widgets import tables
from tests.ui.app import charts, checked, text, visit
from tests.ui.hub import hub
from tests.ui.test_cli import pyllm
from tests.ui.test_pages import VIEWS


@contextmanager
def offering(monkeypatch, **limits):
    monkeypatch.setattr(models, "settings", lambda: Settings(**limits))
    models.listed.cache_clear()
    yield
    models.listed.cache_clear()


def test_other_layers_tokens_and_neurons_run_no_new_pass(monkeypatch):
    visit("pretrained", "text=one two three")
    monkeypatch.setattr(reading.LanguageModel, "run", None)
    for query in ("position=1", "view=neurons&layer=0&neuron=5", "view=neurons&layer=99&position=99&neuron=9999"):
        assert charts(visit("pretrained", f"text=one two three&{query}"))


def test_empty_text_gets_a_prompt_and_long_text_a_limit():
    assert "Type some text" in checked(visit("pretrained").text_area(key="text").set_value("").run()).info[0].value
    assert "limit is 512 tokens. Your text has 6,000" in visit("pretrained", "text=" + "我" * 2000).info[0].value


def test_text_stays_text():
    app = visit("pretrained", "view=neurons&text=<s> **b** ![x](//evil) 我😀")
    assert "evil" not in text(app)
    assert app.selectbox(key="position").options[:3] == ["0  <s>", "1  ␣", "2  **"]
    assert b"'=1" in tables.as_csv(["token"], [["=1"]])


def test_no_token_has_a_blank_label():
    assert [visible(token) for token in ("\xa0", " \u200b", "\n", " 我")] == ["\\xa0", "␣\\u200b", "↵", "␣我"]


def test_only_listed_models_load(tiny_model):
    assert "PYLLM_MODELS" in visit("pretrained", f"model={tiny_model}").warning[0].value
    assert charts(visit("pretrained", "model= GPT2 "))


@pytest.mark.parametrize(("page", "view"), [pair for pair in VIEWS if pair[0] in ("activations", "block", "dropout")])
def test_live_pages_take_a_trained_layer(page, view):
    app = visit(page, f"view={view}&weights=pretrained&layer=2&runs=3&head=9&token=99")
    assert charts(app)
    assert not app.warning
    assert "with random weights" not in text(app)
    assert [widget.key for widget in app.selectbox if widget.key in ("ffn", "layer")] == ["layer"]


def test_a_model_past_the_memory_limit_is_refused(monkeypatch, tmp_path, tiny_model):
    with offering(monkeypatch, models=str(shutil.copytree(tiny_model, tmp_path / "copy")), model_memory=1000):
        assert "PYLLM_MODEL_MEMORY" in visit("pretrained", "model=copy").warning[0].value


@pytest.mark.parametrize("page", ["pretrained", "block"])
def test_a_token_outside_the_embedding_table_is_shown_as_text(monkeypatch, tmp_path, tiny_model, page):
    folder = shutil.copytree(tiny_model, tmp_path / "copy")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_special_tokens([f"<|extra_{number}|>" for number in range(21)])
    tokenizer.save(str(folder / "tokenizer.json"))
    with offering(monkeypatch, models=str(folder)):
        assert charts(visit(page, "weights=pretrained&model=copy&text=a<|extra_19|>"))
        app = visit(page, "weights=pretrained&model=copy&text=a<|extra_20|>")
    assert "Token 1 of the text has the id 400" in app.warning[0].value
    assert app.text[0].value == "The token to remove: <|extra_20|>"


def test_a_download_waits_for_a_click_and_can_be_retried(monkeypatch, tmp_path, tiny_model):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    with hub(tmp_path) as (address, requests), offering(monkeypatch, models="owner/tiny"):
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "ENDPOINT", address)
        app = visit("pretrained", "model=owner/tiny")
        assert ("pyllm fetch owner/tiny" in app.info[0].value, requests) == (True, [])
        assert "404" in checked(app.button(key="download").click().run()).error[0].value
        shutil.copytree(tiny_model, tmp_path / "owner" / "tiny")
        assert charts(checked(app.button(key="download").click().run()))
        requests.clear()
        assert (bool(charts(visit("pretrained", "model=tiny"))), requests) == (True, [])


def test_fetch_prepares_an_offline_room(tmp_path, tiny_model):
    shutil.copytree(tiny_model, tmp_path / "owner" / "tiny")
    cache = {"HF_HUB_CACHE": str(tmp_path / "cache")}
    assert "cannot be reached" in pyllm("fetch", "owner/tiny", HF_HUB_OFFLINE="1", **cache).stderr
    with hub(tmp_path) as (address, requests):
        folder = pyllm("fetch", "owner/tiny", HF_ENDPOINT=address, **cache).stdout
    assert {path.split("/")[-1] for _, path, _ in requests if "resolve" in path} == {
        "config.json",
        "tokenizer.json",
        "model.safetensors",
    }
    assert pyllm("fetch", "owner/tiny", HF_HUB_OFFLINE="1", **cache).stdout == folder != ""
