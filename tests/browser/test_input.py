"""Typing, tapping and uploading as people do it: early, in a hurry, or wrongly."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.actions import at, field, load_file, settled, share, shows, type_in
from tests.browser.test_further import click


class SlowLink:
    """Holds back the code of some widgets, as a slow link does, while the rest of the page already works."""

    def __init__(self, page, widgets):
        self.held = []
        page.route(f"**/static/js/{{{widgets}}}.*.js", lambda route: self.held.append(route))

    def deliver(self):
        assert self.held
        for route in self.held:
            route.continue_()


def test_a_tap_while_train_is_loading_keeps_the_contenders(app, tab):
    page = tab(None)
    link = SlowLink(page, "ButtonGroup,Selectbox,NumberInput")
    page.goto(f"{app}/train?v=1&variants=gelu,glu")
    click(page, "race_settings")
    shows(page, "Your own text")
    link.deliver()
    expect(page.locator(".st-key-variants [aria-pressed=true]")).to_have_text(["GELU", "GLU"])
    type_in(page, "seeds", 4)
    at(page, "variants=gelu%2Cglu&seeds=4")


def test_an_early_guess_keeps_the_number_of_its_question(app, tab):
    page = tab(None)
    link = SlowLink(page, "Selectbox")
    page.goto(f"{app}/lesson?step=mixing")
    click(page, "guess_1")
    shows(page, "Right: 22")
    link.deliver()
    expect(field(page, "step")).to_have_value("11 / 21 · Mixing tokens")


def test_an_early_tap_keeps_every_kind_of_control(app, tab):
    page = tab(None)
    link = SlowLink(page, "NumberInput,Selectbox,Slider,Checkbox,TextInput")
    query = "v=1&n_embed=96&heads=8&dropout=0.3&drop_ffn_hidden=true&runs=7"
    page.goto(f"{app}/dropout?{query}")
    page.get_by_role("radio", name="By token").click()
    shows(page, "at the first token and")
    link.deliver()
    expect(field(page, "runs")).to_have_value("7")
    page.get_by_role("radio", name="Running mean").click()
    at(page, f"{query}&view=convergence")


def test_an_early_tap_keeps_a_field_that_may_be_empty(app, tab):
    page = tab(None)
    link = SlowLink(page, "NumberInput")
    page.goto(f"{app}/pretrained?view=neurons&neuron=5")
    shows(page, "shaded by neuron 5 ")
    page.locator(".tokens span").nth(2).click()
    at(page, "position=2&neuron=5")
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    link.deliver()
    expect(field(page, "neuron")).to_have_value("5")


def test_on_a_throttled_link_an_early_guess_is_kept(app, tab):
    page = tab(None)
    conditions = {"offline": False, "latency": 150, "downloadThroughput": 3e6, "uploadThroughput": 1e5}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", conditions)
    page.goto(f"{app}/lesson?step=mixing", wait_until="commit")
    click(page, "guess_1")
    settled(page)
    expect(field(page, "step")).to_have_value("11 / 21 · Mixing tokens")
    at(page, "step=mixing&guess=1")


def test_an_emptied_or_mistyped_width_gets_its_value_back(app, tab):
    page = tab(f"{app}/parameters?v=1&n_embed=96")
    width = field(page, "n_embed")
    for typed in ("", "4k"):
        width.fill("")
        width.press_sequentially(typed)
        width.press("Enter")
        expect(width).to_have_value("96")
    type_in(page, "n_embed", "1e3")
    at(page, "?v=1&n_embed=1000")


def test_a_decimal_comma_is_a_decimal_point(app, tab):
    page = tab(f"{app}/train?v=1")
    click(page, "race_settings")
    field(page, "lr").fill("")
    page.keyboard.type("0,01\n")
    at(page, "?v=1&lr=0.01")


def test_a_context_of_8k(app, tab):
    page = tab(f"{app}/sizing?v=1&view=flops")
    field(page, "context").fill("")
    page.keyboard.type("8k\n")
    shows(page, "At 8,192 tokens")
    expect(field(page, "context")).to_be_focused()


@pytest.mark.parametrize("layer", [None, 2])
def test_a_sentence_typed_just_before_opening_a_layer_is_kept(app, tab, layer):
    page = tab(f"{app}/pretrained?layer={layer or 'auto'}")
    page.locator(".st-key-text textarea").fill("typed in a hurry")
    page.get_by_role("link", name="Block").last.click()
    shows(page, f"trained weights of layer {layer or 1}")
    shows(page, "typed in a hurry")
    expect(field(page, "layer")).to_have_value(str(layer or 1))
    at(page, "weights=pretrained&text=typed+in+a+hurry" + (f"&layer={layer}" if layer else ""))


def test_the_token_box_follows_a_new_sentence_of_the_same_length(app, tab):
    page = tab(f"{app}/pretrained?text=1%2B2")
    expect(field(page, "position")).to_have_value("2  2")
    page.locator(".st-key-text textarea").fill("3+4")
    page.keyboard.press("Control+Enter")
    expect(field(page, "position")).to_have_value("2  4")


@pytest.mark.parametrize("page_name", ["block", "parameters"])
def test_bad_values_in_a_saved_configuration_are_named(app, tab, page_name):
    page = tab(f"{app}/parameters?v=1")
    share(page, "Files")
    load_file(page, json.dumps({"v": 1, "page": page_name, "ffn": "gleu", "heads": 7}).encode())
    at(page, f"/{page_name}?v=1&heads=8")
    settled(page)
    expect(page.get_by_test_id("stAlert")).to_contain_text(["ffn was ignored", "heads is now 8"])


@pytest.mark.parametrize("query", ["dropout=0&drop_ffn_output=true", "dropout=0&heads=five"])
def test_a_slider_keeps_the_focus_when_a_note_comes_or_goes(app, tab, query):
    page = tab(f"{app}/dropout?{query}&runs=3")
    page.locator(".st-key-dropout").get_by_role("slider").focus()
    for rate in ("0.01", "0.02", "0.03"):
        page.keyboard.press("ArrowRight")
        page.wait_for_url(f"**dropout={rate}*")
        settled(page)
