import json
import re
from urllib.parse import urlencode

import pytest
import transformers

from pyllm_core.spec import PRESETS, from_config_json
from pyllm_core.spec.families import FAMILIES
from pyllm_ui.state import link
from pyllm_ui.state.schema import State
from tests.ui.app import charts, checked, click, enter, reloaded, text, visit


def imported(field, button, value, query=""):
    app = visit("sizing", query)
    app.session_state["importer"] = True
    app.run()
    (app.text_area if field == "config_text" else app.text_input)(key=field).set_value(value)
    app.session_state["importer"] = True
    return checked(app.button(key=button).click().run())


@pytest.mark.parametrize("family", FAMILIES)
def test_an_imported_model_travels_whole_in_a_link(family):
    model = from_config_json(json.dumps({"model_type": family}))
    state, problems = link.decode(link.encode(State(design=model)))
    assert (state.design, problems) == (model, [])


def test_pasting_replaces_the_preset():
    app = imported("config_text", "import_text", '\ufeff{"model_type": "mixtral"}', "preset=gpt2")
    assert "46,702,792,704" in text(app)
    assert "preset" not in app.query_params
    assert "12,879,925,248" in text(visit("sizing", urlencode(app.query_params, doseq=True)))


def test_a_refused_file_loses_nothing_and_its_text_stays_text():
    app = imported("config_text", "import_text", '{"model_type": "`![x](http://evil)"}', "preset=gpt2")
    assert "`x  http //evil`" in app.error[0].value
    assert app.query_params["preset"] == "gpt2"


def test_a_refusal_stays_until_the_next_attempt():
    app = imported("config_text", "import_text", "{", "preset=gpt2")
    app.session_state["importer"] = True
    assert "was not loaded" in enter(app, "ffn", "relu").error[0].value


def test_an_import_has_a_name_and_can_be_undone_by_its_sender_or_a_reader():
    file = transformers.LlamaConfig(hidden_size=512, intermediate_size=999).to_dict() | {"_name_or_path": "me/<b>Tiny"}
    app = imported("config_text", "import_text", json.dumps(file))
    as_imported = dict(app.query_params)
    assert "<span>&lt;b&gt;Tiny</span>" in text(app)
    assert not app.warning
    reader = reloaded(enter(app, "ffn", "relu"), "sizing")
    assert "Tiny, with your changes" in text(reader)
    assert click(reader, "reset").query_params == as_imported
    assert "Tiny" not in text(enter(reader, "preset", "gpt2"))


def test_assumed_sizes_are_named_until_they_are_set():
    file = {"model_type": "llama", "dim": 64, "n_layers": 2, "num_attention_heads": 8, "vocab_size": 9}
    reader = reloaded(imported("config_text", "import_text", json.dumps(file)), "parameters")
    assert "Width n_embed = 4,096, Layers = 32, FFN hidden width = 11,008." in reader.warning[0].value
    assert "assumed: Layers = 32" in enter(reader, "n_embed", 64).warning[0].value


def test_a_path_is_never_read(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "mixtral"}')
    assert "owner/name" in imported("hub_id", "fetch", str(tmp_path / "config.json")).error[0].value


@pytest.mark.parametrize("name", [name for name, preset in PRESETS.items() if preset.total])
def test_every_published_preset_shows_its_total_and_source(name):
    page = text(visit("sizing", f"preset={name}"))
    assert f"{PRESETS[name].total:,}" in page
    assert PRESETS[name].source in page


def test_whether_it_fits():
    page = text(visit("sizing", "preset=llama-7b&view=memory&card=80"))
    assert page.index("**fits**") < page.index("**does not fit**")
    assert "parameters × bytes = 6,738,415,616 × 12" in page


@pytest.mark.parametrize("page", ["home", "activations", "block", "dropout"])
def test_live_pages_name_what_they_cannot_run(page):
    assert "attention and FFN in parallel, RoPE on part of each head" in visit(page, "preset=pythia-70m").info[0].value


def test_b_follows_a_except_where_the_link_says():
    app = visit("compare", "n_embed=128&b_norm=layernorm&b_heads=5")
    assert "`b_heads` is now 4" in app.warning[0].value
    assert (app.number_input(key="b_n_embed").value, app.selectbox(key="b_ffn").value) == (128, "swiglu")
    checked(app.selectbox(key="b_preset").set_value("gpt2").run())
    assert app.query_params == {"v": "1", "n_embed": "128", "b_preset": "gpt2"}
    assert "7,087,872" in text(app)


def test_one_click_matches_the_budget():
    app = checked(visit("compare").button(key="match").click().run())
    assert app.query_params == {"v": "1", "b_ffn": "gelu", "b_hidden": "1149"}
    assert "852,349" in text(app)


def test_charts_and_tables_name_both_designs_and_the_scope():
    app = visit("compare", "preset=llama-7b&b_preset=mixtral-8x7b")
    assert charts(app)[0]["data"][0]["y"] == ["A: LLaMA-7B", "B: Mixtral 8x7B"]
    assert "<td>Parameters in one block</td>" in text(app)
    assert "B: Mixtral 8x7B, with your changes" in text(click(app, "match"))
    assert "Mixtral 8x7B, with your changes" in app.selectbox(key="b_preset").options
    legend = [trace["name"] for trace in charts(visit("compare", "view=signals"))[0]["data"]]
    assert legend == ["A: SwiGLU, width 256", "B: GELU, width 256"]


def test_a_match_that_cannot_be_made_is_not_offered():
    app = visit("compare", "preset=gpt2&b_preset=llama-7b")
    assert "match" not in [button.key for button in app.button]
    assert "With a single hidden unit, B has 67,129,344" in text(app)


def test_a_match_follows_a_and_a_typed_width_does_not():
    fresh = click(visit("compare", "n_embed=512"), "match")
    assert enter(click(visit("compare"), "match"), "n_embed", 512).query_params == fresh.query_params
    assert enter(visit("compare", "b_hidden=100"), "n_embed", 512).query_params["b_hidden"] == "100"


def test_a_match_that_became_impossible_says_so_and_resumes():
    app = click(visit("compare", "preset=llama-7b&b_preset=mixtral-8x7b&scope=model"), "match")
    matched = dict(app.query_params)
    assert "matched again as soon as" in text(enter(app, "n_embed", 512))
    assert enter(app, "n_embed", 4096).query_params == matched


def test_what_differs_lists_settings_as_they_take_effect():
    def rows(query):
        table = text(visit("compare", query)).partition("What differs <small>")[2].partition("</table>")[0]
        return re.findall(r"<tr><td>(.+?)</td><td[^>]*>(.+?)</td><td[^>]*>(.+?)</td>", table)

    assert ("FFN biases", "No", "Yes") in rows("b_ffn=gelu")
    assert rows("b_kv_heads=4&b_top_k=1&b_layers=3&b_ffn_bias=false") == []
    assert rows("b_layers=3&scope=model") == [("Layers", "12", "3")]


def test_both_sides_are_scaled_down_alike_in_one_click(limits):
    limits(job_memory="60MB")
    app = click(visit("compare", "view=signals&runs=2&preset=llama-7b&b_preset=llama-3-8b"), "scale_down")
    assert not app.warning
    assert app.query_params["n_embed"] == app.query_params["b_n_embed"]


def test_equal_designs_give_equal_numbers():
    page = text(visit("compare", "view=signals&b_ffn=swiglu"))
    assert (page.count("+0.0%"), "cosine 1.000" in page) == (5, True)


def test_a_b_too_large_to_run_is_scaled_down_without_touching_a():
    app = checked(
        visit("compare", "view=time&b_hidden=16000000&n_embed=32&tokens=1").button(key="scale_down").click().run()
    )
    assert "hidden" not in app.query_params
    assert int(app.query_params["b_hidden"]) < 16_000_000
