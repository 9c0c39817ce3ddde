import re

import pytest
from plotly.graph_objects import Figure

from pyllm_core import experiments
from pyllm_core.experiments.infrastructure import subject
from pyllm_core.spec.options import GROUPS
from pyllm_ui.state import schema
from pyllm_ui.state.registry import PAGES
from pyllm_ui.state.schema import DEFAULTS, KEYS
from pyllm_ui.text.language import catalogue
from tests.ui.app import charts, checked, text, visit

VIEWS = [(page, view) for page, entry in PAGES.items() if page != "lesson" for view in entry.views or ["auto"]]
LIVE = ["home", "activations", "block", "dropout"]


def untranslated(app):
    widgets = [each.label for kind in ("button", "selectbox", "number_input", "toggle") for each in app.get(kind)]
    shown = re.sub(r"<style>.*?</style>|<[^>]*>", " ", text(app), flags=re.DOTALL) + str([charts(app), widgets])
    assert re.search("[一-鿿]", shown)
    return [source for source in catalogue("zh") if " " in source.strip() and source in shown]


@pytest.mark.parametrize(("page", "view"), VIEWS)
def test_every_view_draws_valid_charts_with_titled_axes(page, view):
    app = visit(page, f"view={view}")
    assert not app.warning
    assert charts(app)
    for spec in charts(app):
        layout = Figure(spec).layout
        assert layout.title.text
        assert spec["data"][0]["type"] == "sunburst" or layout.xaxis.title.text


@pytest.mark.parametrize(("page", "view"), VIEWS)
def test_every_view_is_wholly_in_chinese(page, view):
    assert untranslated(visit(page, f"view={view}&lang=zh")) == []


@pytest.mark.parametrize(
    "query",
    [
        "n_embed=1&heads=1&tokens=1&batch=1&runs=2&hidden=1&ffn=relu&norm=layernorm&bias_shift=-4",
        "n_embed=16&init_scale=0&residual=false&dropout=0&curves=none",
        "n_embed=16&init_scale=1000&dtype=float16&norm_place=post&dropout=0.99&ffn=relu2&runs=3",
        "n_embed=16&tokens=600&batch=1&runs=2&heads=8&head=7&token=599&rope=true&site=attn_weights&expansion=0.01",
    ],
)
@pytest.mark.parametrize(("page", "view"), VIEWS)
def test_degenerate_blocks_show_no_error(page, view, query):
    app = visit(page, f"view={view}&{query}")
    assert not app.warning
    assert not re.search(r"\b(nan|inf)\b", text(app))


def test_parameters_of_a_model_far_too_large_to_run(monkeypatch):
    monkeypatch.setattr(subject, "TransformerBlock", None)
    page = text(visit("parameters", "preset=llama-2-70b&scope=model"))
    assert "68,976,648,192" in page
    assert "layers × kv_heads × head_size × d = 80 × 8 × 128 × 8,192" in page


def test_pie_slices_are_the_counts():
    (pie,) = charts(visit("parameters"))[0]["data"]
    shares = dict(zip(pie["ids"], pie["values"], strict=True))
    assert shares["ffn.gate.weight"] == pytest.approx(196_608 / 852_480)
    assert sum(shares.values()) == pytest.approx(1)


def test_matching_the_budget():
    app = visit("parameters", "view=width&n_embed=384&multiple_of=768")
    assert "+50.0%" in text(app)
    assert "+0.0%" in text(checked(app.button(key="match").click().run()))
    assert app.query_params["multiple_of"] == "1"


def test_controls_keep_width_and_heads_valid():
    app = visit("block", "heads=8&kv_heads=8")
    assert app.selectbox(key="heads").options == [str(2**k) for k in range(9)]
    checked(app.number_input(key="n_embed").set_value(90).run())
    assert (app.selectbox(key="heads").value, app.query_params["kv_heads"]) == (9, "9")
    assert "2 × 32 × 90" in text(app)
    assert not app.warning


def test_double_dropout_by_its_switch():
    app = visit("dropout", "view=theory")
    assert "0.1111" in text(app)
    checked(app.toggle(key="drop_ffn_output").set_value(True).run())
    assert "0.2346" in text(app)
    assert "19.0%" in app.info[0].value


@pytest.mark.parametrize("page", PAGES)
def test_bad_values_are_named_and_never_repeated(page):
    app = visit(page, "n_embed=[x](//evil)&heads=7&preset=<b>&dropout=nan&seed=4")
    assert [re.search("`(.+?)`", warning.value)[1] for warning in app.warning] == [
        "n_embed",
        "preset",
        "dropout",
        "heads",
    ]
    assert "evil" not in text(app)
    assert app.query_params == {"v": "1", "heads": "8", "seed": "4"}


@pytest.mark.parametrize("page", LIVE)
def test_too_large_is_refused_before_any_allocation_then_scaled_down(page, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(subject, "TransformerBlock", None)
        app = visit(page, "n_embed=32&tokens=16000000&runs=2&batch=1")
    assert "PYLLM_JOB_MEMORY" in app.warning[0].value
    checked(app.button(key="scale_down").click().run())
    assert not app.warning
    assert int(app.query_params["tokens"]) < 10_000


def test_out_of_memory_is_a_message(monkeypatch):
    def fail(*_args, **_keywords):
        raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(subject.TransformerBlock, "from_config", fail)
    app = visit("block", "seed=991")
    assert "ran out of memory" in app.warning[0].value
    assert app.button(key="scale_down")


def test_an_absent_device_falls_back_and_says_so():
    absent = next(name for name in ("cuda", "mps") if name not in experiments.available_devices())
    app = visit("block", f"device={absent}")
    assert absent.upper() in app.info[0].value
    assert "Ran on CPU" in text(app)


def test_a_preset_replaces_the_block_but_not_the_language():
    app = visit("parameters", "lang=zh&seed=3&ffn=relu")
    checked(app.selectbox(key="preset").set_value("gpt2").run())
    assert app.query_params == {"v": "1", "preset": "gpt2", "lang": "zh"}
    assert "已修改" in text(checked(app.number_input(key="n_embed").set_value(384).run()))


def test_the_sidebar_has_a_control_for_every_option_that_is_declared_in_a_group():
    app = visit("parameters", "rope=true&experts=4&dense_layers=1&window=8&kv_rank=8")
    for group in GROUPS:
        app.session_state[f"group_{group}"] = True
    kinds = ("number_input", "text_input", "selectbox", "toggle", "button_group")
    sidebar = checked(app.run()).sidebar
    drawn = {control.key for kind in kinds for control in sidebar.get(kind)}
    assert drawn == {"preset", *(key for key in DEFAULTS if key in KEYS and schema.declared(key).group)}
