"""What a visitor enters is neither lost nor replaced by something else."""

import pytest

from pyllm_ui.state import link, schema
from tests.ui.app import charts, checked, click, enter, sentences, text, visit
from tests.ui.test_link import decode


@pytest.mark.parametrize(
    ("typed", "tokens"), [("8k", 8192), ("128 K", 131_072), ("1M", 2**20), ("1.5k", 1536), ("４,０９６", 4096)]
)
def test_a_context_as_people_write_it(typed, tokens):
    assert f"At {tokens:,} tokens" in text(enter(visit("sizing", "view=flops"), "context", typed))
    assert decode(f"context={typed}")[0].sizing.context == tokens


def test_steps_and_words_are_counted_in_thousands():
    assert [link.parse(key, "32k") for key in ("steps", "vocab", "b_window")] == [32_000, 32_000, 32_768]


@pytest.mark.parametrize(("key", "typed"), [("context", "long"), ("context", "0.3k"), ("sequences", 2.5)])
def test_what_is_no_whole_number_is_refused_and_changes_nothing(key, typed):
    app = enter(visit("sizing", "view=memory&context=64&sequences=3"), key, typed)
    assert f"“{schema.label(key)}” keeps its value" in app.warning[0].value
    assert (app.text_input(key="context").value, app.number_input(key="sequences").value) == ("64", 3)


def test_an_emptied_context_comes_back():
    assert enter(visit("sizing", "view=flops&context=64"), "context", "").text_input(key="context").value == "64"


def test_a_presets_ffn_keeps_its_proportion_through_changes_of_width():
    app = visit("parameters", "preset=llama-2-70b&view=expansion")
    assert app.select_slider(key="expansion_twin").value == 5.25
    assert "At hidden width 1,792" in text(enter(app, "n_embed", 512))
    assert "At hidden width 28,672" in text(enter(enter(app, "n_embed", 2), "n_embed", 8192))
    assert "hidden" not in app.query_params


def test_a_width_that_was_typed_or_linked_stays_and_the_page_says_so():
    app = enter(visit("parameters", "hidden=100"), "n_embed", 512)
    assert "do not follow the width: FFN hidden width = 100" in text(app)
    assert "hidden" not in click(app, "follow_width").query_params
    app = visit("parameters", "preset=qwen3-30b-a3b&n_embed=512")
    assert "FFN hidden width = 768, Head size = 128" in text(app)
    assert click(app, "follow_width").query_params["hidden"] == "192"


def test_heads_that_gave_way_to_a_width_are_named_and_come_back():
    app = enter(visit("parameters", "n_embed=768&heads=12"), "n_embed", 1024)
    assert "12 heads do not fit this width, so the block has 8 for now." in text(app)
    assert enter(enter(app, "n_embed", 257), "n_embed", 384).query_params["heads"] == "12"
    assert enter(enter(enter(app, "n_embed", 1024), "heads", 16), "n_embed", 768).query_params["heads"] == "16"


def test_without_the_mask_the_page_says_that_attention_looks_ahead():
    assert "looks ahead as well" in sentences(visit("block", "view=perturb&causal=false"))


def test_a_site_keeps_its_own_rate_while_it_is_off():
    app = enter(visit("dropout", "n_embed=16&drop_ffn_hidden=0.3"), "drop_ffn_hidden", False)
    assert enter(app, "drop_ffn_hidden", True).query_params["drop_ffn_hidden"] == "0.3"
    assert click(app, "shared_rate").query_params["drop_ffn_hidden"] == "true"
    app = enter(visit("dropout", "preset=forgotten-dropout&drop_ffn_output=false"), "drop_ffn_output", True)
    assert app.query_params == {"v": "1", "preset": "forgotten-dropout"}


def test_at_p_0_the_advice_is_to_raise_p():
    assert "Raise p" in sentences(visit("dropout", "view=theory&dropout=0"))
    assert "Switch it on" in sentences(visit("dropout", "view=theory&dropout=0&site=ffn_hidden"))


def test_one_click_scales_the_home_page_down(limits):
    limits(job_memory="60MB")
    app = click(visit("home", "n_embed=12288&ffn=gelu"), "scale_down")
    assert (len(app.warning), len(charts(app))) == (0, 4)


def test_scaling_down_writes_none_of_a_views_own_settings(limits):
    limits(job_memory="60MB")
    app = click(visit("activations", "view=experts&n_embed=10000"), "scale_down")
    assert (len(app.warning), len(charts(app))) == (0, 1)
    assert not {"hidden", "experts"} & app.query_params.keys()


def test_a_lesson_step_offers_no_change_to_the_visitors_settings(limits):
    limits(job_memory="1kB")
    app = visit("lesson", "step=branches&guess=0")
    assert app.warning
    assert "scale_down" not in [button.key for button in app.button]


def test_a_neuron_past_the_end_shows_as_the_last_one():
    app = visit("pretrained", "view=neurons&neuron=99999")
    assert app.number_input(key="neuron").value == 127
    assert "Neuron 99999 does not exist here, so the page shows the last one, 127." in text(app)


def test_a_trailing_space_is_explained_and_can_be_removed():
    app = checked(visit("pretrained").text_area(key="text").set_value("one two ").run())
    assert "ends with a space" in app.info[0].value
    assert (click(app, "remove_space").query_params["text"], len(app.info)) == ("one two", 0)
