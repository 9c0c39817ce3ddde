"""The pages beyond the four core views, as a person uses them."""

import re

from playwright.sync_api import expect

from pyllm_ui.features.lesson.steps import STEPS
from tests.browser.actions import PHONE, at, choose, field, settled, share, shows
from tests.browser.test_room import TOO_WIDE
from tests.core.test_training import CHINESE
from tests.ui.test_train_and_depth import QUICK


def click(page, key):
    page.locator(f".st-key-{key} :is(button, summary)").first.click()


def upload(page, key, name, data):
    page.locator(f".st-key-{key} input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )


def test_an_uploaded_config_travels_in_the_link(app, tab):
    page = tab(f"{app}/sizing")
    click(page, "importer")
    upload(page, "config_file", "config.json", '{"model_type": "deepseek_v3"}\r\n'.encode("utf-16"))
    shows(page, "671,026,404,352")
    expect(page).to_have_url(re.compile("sigmoid_router"))
    shows(tab(page.url), "37,552,282,624")


def test_any_setting_of_b_can_change(app, tab):
    page = tab(f"{app}/compare")
    click(page, "more_for_b")
    choose(page, "b_norm", "LayerNorm")
    at(page, "b_ffn=gelu&b_norm=layernorm")


def test_text_appears_as_typed_and_a_token_can_be_clicked(app, tab):
    page, typed = tab(f"{app}/pretrained"), "<s><b>**a**</b>[x](y)$z$:red[w]"
    page.locator(".st-key-text textarea").fill(typed)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".tokens")).to_have_text(typed)
    page.locator(".tokens span").nth(2).click()
    at(page, "position=2")
    page.get_by_role("link", name="Block").last.click()
    shows(page, "trained weights of layer 1")
    click(page, "to_random")
    expect(field(page, "n_embed")).to_be_visible()


def test_a_link_too_long_for_a_qr_code_still_opens_and_copies(app, tab):
    page = tab(f"{app}/pretrained?text={'我' * 4000}")
    shows(page, "limit is 512 tokens")
    expect(share(page)).to_contain_text("too long for a QR code")


def test_a_race_on_my_text_outlives_a_change_of_page(app, tab):
    page = tab(f"{app}/train?{QUICK}&steps=1500")
    click(page, "race_settings")
    upload(page, "corpus_file", "mine.txt", b"short")
    shows(page, "too short")
    upload(page, "corpus_file", "课文.txt", CHINESE.encode("gbk"))
    shows(page, "bytes of your text")
    click(page, "start")
    expect(page.locator(".st-key-cancel")).to_be_visible()
    page.locator(".st-key-further a", has_text="Sizing").click()
    shows(page, "How big is the model?")
    page.get_by_role("link", name="Train", exact=True).click()
    expect(page.get_by_test_id("stMain")).to_contain_text("nats per byte.", timeout=120_000)
    shows(page, "前馈网络")


def test_the_lesson_on_a_phone_in_chinese(app, tab):
    page = tab(None, **PHONE, locale="zh-CN")
    page.goto(f"{app}/lesson")
    for name, step in STEPS.items():
        if not step.needs:
            click(page, "guess_0")
            at(page, f"step={name}&guess=0")
            expect(page.locator(f".st-key-chart_{name} .main-svg").first).to_be_attached()
            settled(page)
            assert page.evaluate(TOO_WIDE) == [], name
        if name == "heads":
            page.get_by_role("link", name="页细看").click()
            shows(page, "852,480")
            page.get_by_role("link", name="回到课程").click()
            shows(page, "答对了")
        before = page.url
        click(page, "next")
        expect(page).not_to_have_url(before)
    shows(page, "实际情况")
    assert page.evaluate(TOO_WIDE) == []
