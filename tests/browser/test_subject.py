"""Pages, tables, scripts and links say what they are about, also after a refused file or a reload."""

import csv

from playwright.sync_api import expect

from tests.browser.actions import choose, download, settled, share, shows
from tests.browser.test_further import click, upload
from tests.core.test_training import CHINESE
from tests.ui.test_train_and_depth import QUICK


def about(page):
    return page.locator(".about span")


def first_row(page, table):
    data = download(page, page.locator(f".st-key-csv_{table} button"))
    return next(csv.DictReader(data.decode("utf-8-sig").splitlines()))


def script(page):
    dialog = share(page, "Files")
    return download(page, dialog.get_by_role("button", name="PyTorch script")).decode()


def test_a_refused_config_leaves_no_file_name_above_another_model(app, tab):
    page = tab(f"{app}/sizing")
    click(page, "importer")
    upload(page, "config_file", "=my model.json", b'{"model_type": "gpt2"}')
    expect(about(page)).to_have_text(["=my model", "Whole model"])
    upload(page, "config_file", "bert.json", b'{"model_type": "bert"}')
    shows(page, "bert.json was not loaded")
    page.get_by_role("radio", name="Memory").click()
    shows(page, "fits")
    shows(page, "bert.json was not loaded")
    expect(page.locator(".st-key-config_file")).not_to_contain_text("bert.json")
    row = first_row(page, "inference")
    assert (row["Model"], row["Scope"]) == ("'=my model", "Whole model")
    assert "# Model: =my model\n# Scope: One block\n" in script(page)


def test_a_trained_layer_is_named_and_exported_as_itself(app, tab):
    page = tab(f"{app}/block?weights=pretrained&layer=2&text=one%20two")
    expect(about(page)).to_have_text(["gpt2", "Layer 2", "Published weights"])
    assert first_row(page, "stages")["Input"] == "one two"
    code = script(page)
    assert "nn.LayerNorm((32,)" in code
    assert "not with the trained ones" in code


def test_my_text_outlives_a_refused_one_and_is_missed_after_a_reload(app, tab):
    page = tab(f"{app}/train?{QUICK}&seed=8")
    click(page, "race_settings")
    upload(page, "corpus_file", "mine.txt", CHINESE.encode())
    shows(page, "The race trains on mine.txt")
    upload(page, "corpus_file", "short.txt", b"short")
    shows(page, "short.txt was not loaded")
    click(page, "start")
    shows(page, "nats per byte.")
    shows(page, "bytes of your text")
    page.get_by_role("link", name="Block").last.click()
    shows(page, "trained weights of layer 0")
    choose(page, "contender", "SwiGLU")
    expect(about(page)).to_have_text(["SwiGLU, from the race", "Layer 0", "Trained on mine.txt, from seed 8"])
    settled(page)
    mine = page.locator(".table tbody").inner_text()
    expect(share(page)).to_contain_text("does not carry your text")

    page.reload()
    shows(page, "that text is gone")
    expect(page.locator(".js-plotly-plot")).to_have_count(0)
    upload(page, "corpus_file", "other.txt", CHINESE.encode() + b"more")
    shows(page, "not the text that this link was made with")
    upload(page, "corpus_file", "again.txt", CHINESE.encode("gbk"))
    expect(page.locator(".table tbody")).to_have_text(mine, use_inner_text=True)
