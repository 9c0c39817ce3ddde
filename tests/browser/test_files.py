import csv
import json

from playwright.sync_api import expect

from tests.browser.actions import at, download, load_file, share, shows


def test_a_chart_saves_as_an_image_and_a_table_as_csv(app, tab):
    page = tab(f"{app}/parameters?v=1&lang=zh")
    assert download(page, page.get_by_role("button", name="保存为图片")).startswith(b"\x89PNG")
    rows = list(
        csv.reader(download(page, page.locator(".st-key-csv_components button")).decode("utf-8-sig").splitlines())
    )
    assert (rows[0][0], rows[2][:2], float(rows[2][2])) == ("组件", ["FFN", "589824"], 589_824 / 852_480)


def test_a_configuration_saves_and_loads(app, tab):
    page = tab(f"{app}/block?v=1&preset=gpt2&n_embed=96&view=branches")
    dialog = share(page, "Files")
    data = download(page, dialog.get_by_role("button", name="Save the configuration"))
    assert json.loads(data) == {"v": 1, "page": "block", "preset": "gpt2", "n_embed": 96, "view": "branches"}
    assert b"nn.LayerNorm((96,)" in download(page, dialog.get_by_role("button", name="PyTorch script"))

    other = tab(f"{app}/parameters?v=1&seed=9")
    dialog = share(other, "Files")
    load_file(other, b'{"v": 1,\n "n_embed": }')
    expect(dialog).to_contain_text("line 2, column 13")
    at(other, "/parameters?v=1&seed=9")
    load_file(other, data)
    expect(other).to_have_url(page.url)
    expect(dialog).to_have_count(0)
    shows(other, "Output against input")
