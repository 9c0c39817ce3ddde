"""Every view in every number type, and what the pages say when values overflow."""

import re

import pytest

from pyllm_core.text.formats import percent, signed_percent
from pyllm_ui.state.registry import PAGES
from tests.ui.app import charts, click, sentences, text, visit
from tests.ui.test_pages import VIEWS

RUNNING = [(page, view) for page, view in VIEWS if PAGES[page].runs_block or page == "compare"]
SMALL = "n_embed=16&multiple_of=8&runs=3&depth=3"


@pytest.mark.parametrize("experts", [0, 4])
@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "float64"])
@pytest.mark.parametrize(("page", "view"), RUNNING)
def test_every_view_in_every_number_type(page, view, dtype, experts):
    app = visit(page, f"view={view}&dtype={dtype}&experts={experts}&{SMALL}")
    assert charts(app)
    assert [alert.value for alert in (*app.warning, *app.info)] == []
    assert "–" not in sentences(app)


@pytest.mark.parametrize(("page", "view"), [pair for pair in RUNNING if pair[1] not in ("gate", "time", "sizes")])
def test_an_overflow_is_named_and_no_sentence_quotes_it(page, view):
    said = sentences(visit(page, f"view={view}&dtype=float16&init_scale=1000&{SMALL}"))
    assert re.search("overflows? float16 at (the stage “Attention weights”|block 1)", said)
    assert "–" not in said


def test_views_before_the_overflow_still_show_and_a_wider_type_is_offered():
    assert len(charts(visit("block", "preset=overflow&view=attention"))) == 4
    app = visit("block", "preset=overflow&view=branches")
    assert "“FFN output”" in app.info[0].value
    assert "has cosine" in text(click(app, "wider_type"))


def test_an_overflow_that_only_dropout_causes():
    query = "dtype=float16&init_scale=30&drop_attn_branch=false&runs=3"
    assert "In training mode, values overflow" in visit("dropout", f"{query}&dropout=0.99").info[0].value
    assert "no point at p = " in text(visit("dropout", f"{query}&init_scale=45&dropout=0&view=sweep"))


@pytest.mark.parametrize(
    ("share", "written"),
    [(0, "0.0%"), (0.0004, "<0.1%"), (0.9994, "99.9%"), (0.9996, ">99.9%"), (1, "100.0%"), (1.0004, ">100%")],
)
def test_only_none_and_all_are_written_as_such(share, written):
    assert percent(share) == written


@pytest.mark.parametrize(
    ("change", "written"), [(0, "+0.0%"), (-0.00015, "-0.01%"), (0.125, "+12.5%"), (-0.9999, "-99.99%"), (1e-12, "≈0%")]
)
def test_a_small_change_keeps_its_sign(change, written):
    assert signed_percent(change) == written


def test_shares_near_the_whole_on_the_pages():
    assert "The FFN holds >99.9%" in text(visit("parameters", "hidden=16000000"))
    assert "takes >100% of the card and **does not fit**" in text(
        visit("sizing", "preset=llama-7b&view=memory&card=13.05")
    )
