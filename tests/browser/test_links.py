import pytest
from playwright.sync_api import expect

from benchmarks.servers import serve
from tests.browser.actions import at, choose, field, menu, settled, share, shows, type_in


def test_a_deep_link_as_a_new_servers_first_request(tab):
    with serve() as server:
        page = tab(f"{server.url}/block?v=1&n_embed=96&ffn=relu")
        shows(page, "2 × 32 × 384")
        expect(field(page, "n_embed")).to_have_value("96")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("", "7,087,872"),
        ("parameters", "4,722,432"),
        ("activations", "768 → 3,072"),
        ("block", "2 × 32 × 3,072"),
        ("dropout", "Over 50 runs"),
    ],
)
def test_each_page_from_a_shared_link(app, tab, name, words):
    page = tab(f"{app}/{name}?v=1&preset=gpt2", permissions=["clipboard-read", "clipboard-write"])
    shows(page, words)
    share(page).get_by_role("button", name="Copy link").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url == f"{app}/{name}?v=1&preset=gpt2"


def test_state_survives_page_changes_reload_back_and_forward(app, tab):
    page = tab(f"{app}/parameters?v=1")
    type_in(page, "n_embed", 128)
    at(page, "/parameters?v=1&n_embed=128")
    choose(page, "ffn", "GELU")
    at(page, "/parameters?v=1&n_embed=128&ffn=gelu")
    menu(page, "Dropout")
    at(page, "/dropout?v=1&n_embed=128&ffn=gelu")
    type_in(page, "runs", 20)
    shows(page, "Over 20 runs")
    page.get_by_role("radio", name="Sweep of p").click()
    at(page, "runs=20&view=sweep")
    menu(page, "Block")
    at(page, "/block?v=1&n_embed=128&ffn=gelu&runs=20")
    page.reload()
    shows(page, "2 × 32 × 512")
    for ending, words in [
        ("runs=20&view=sweep", "Each point takes"),
        ("gelu&runs=20", "Over 20 runs"),
        ("/dropout?v=1&n_embed=128&ffn=gelu", "Over 50 runs"),
        ("/parameters?v=1&n_embed=128&ffn=gelu", "131,712"),
        ("/parameters?v=1&n_embed=128", "196,608"),
        ("/parameters?v=1", "852,480"),
    ]:
        page.go_back()
        shows(page, words)
        at(page, ending)
    expect(field(page, "n_embed")).to_have_value("256")
    expect(field(page, "ffn")).to_have_value("SwiGLU")
    page.go_forward()
    expect(field(page, "n_embed")).to_have_value("128")


def test_a_value_typed_just_before_a_page_change_is_kept(app, tab):
    page = tab(f"{app}/parameters?v=1")
    field(page, "n_embed").fill("90")
    menu(page, "Block")
    shows(page, "2 × 32 × 90")
    at(page, "/block?v=1&n_embed=90&heads=3")


def test_the_browsers_language_and_a_switch_that_changes_nothing_else(app, tab):
    page = tab(f"{app}/activations?v=1&ffn=bilinear&view=gate", locale="zh-CN")
    expect(field(page, "ffn")).to_have_value("双线性")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    page.get_by_role("radio", name="English").click()
    expect(field(page, "ffn")).to_have_value("Bilinear")
    expect(page.get_by_role("radio", name="Gate")).to_be_checked()
    choose(page, "heads", "8")
    at(page, "?v=1&heads=8&ffn=bilinear&view=gate&lang=en")


def test_a_gallery_card_opens_its_page_and_back_returns(app, tab):
    page = tab(f"{app}/?v=1")
    page.get_by_role("link", name="Double dropout").click()
    at(page, "/dropout?v=1&preset=double-dropout&view=theory")
    shows(page, "0.2346")
    page.go_back()
    shows(page, "Instructive failures")
    at(page, "/?v=1")


def test_a_gallery_card_undoes_changes_to_its_own_preset(app, tab):
    page = tab(f"{app}/block?v=1&preset=bad-init&view=stages")
    menu(page, "Home")
    shows(page, "Instructive failures")
    choose(page, "heads", "8")
    shows(page, "with your changes")
    page.get_by_role("link", name="Bad init").click()
    at(page, "/block?v=1&preset=bad-init&view=stages")
    expect(field(page, "heads")).to_have_value("4")


def test_folded_settings_and_their_twin_beside_the_chart(app, tab):
    page = tab(f"{app}/parameters?v=1&view=expansion&hidden=100")
    page.locator(".st-key-group_ffn summary").click()
    type_in(page, "expansion", 2.5)
    at(page, "?v=1&expansion=2.5&view=expansion")
    page.locator(".st-key-expansion_twin").get_by_role("slider").press("ArrowRight")
    expect(field(page, "expansion")).to_have_value("3")
    type_in(page, "hidden", 64)
    shows(page, "At hidden width 64")
    type_in(page, "hidden", "")
    at(page, "?v=1&expansion=3&view=expansion")


def test_the_pie_drills_down(app, tab):
    page = tab(f"{app}/parameters?v=1")
    labels = page.locator(".sunburstlayer text")
    labels.filter(has_text="Attention").click(force=True)
    expect(labels.filter(has_text="gate")).to_have_count(0)
    expect(labels.filter(has_text="out")).to_be_visible()


def test_a_bad_link_warns_until_the_next_change(app, tab):
    page = tab(f"{app}/block?heads=five&n_embed=64")
    shows(page, "The value of heads was ignored")
    choose(page, "heads", "2")
    settled(page)
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
