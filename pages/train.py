"""Small language models, trained head to head."""

from functools import partial

import numpy as np
import streamlit as st

from pyllm_core.spec import model_parts, total
from pyllm_core.spec.variants import SHAZEER
from pyllm_core.training import RACES, RaceConfig, Results, verdict
from pyllm_core.training.corpus import MAX_BYTES
from pyllm_ui import charts, controls, frame, labels, own_text, races, session, subject, tables
from pyllm_ui.about import About
from pyllm_ui.figures import train as figures
from pyllm_ui.formats import number
from pyllm_ui.language import _
from pyllm_ui.tables import Column

CHOICES = {"ffn": "variants", "expansion": "expansions", "dropout": "rates"}
SIZES = ("steps", "seeds", "lr", "race_width", "race_layers", "race_batch", "race_tokens", "train_bytes", "race_dtype")

state, whole = session.state(), "{:,.0f}".format


def settings() -> None:
    vary = state.race.vary
    with st.container(horizontal=True, gap="xsmall"):
        for name, config in RACES.items():
            st.button(
                _(labels.RACES[name]),
                key=f"ready_{name}",
                icon=":material/lightbulb:",
                on_click=partial(session.update, **config.options()),
            )
    what, who = st.columns([1, 4], vertical_alignment="bottom")
    with what:
        controls.select("vary")
    with who:
        if vary in CHOICES:
            controls.pills(CHOICES[vary])
    more = st.expander(_("Model, training and text"), key="race_settings", on_change="rerun")
    if more.open:
        with more:
            grid = st.grid(4, min_column_width=150)
            for key in (*SIZES, *(f"race_{each}" for each in ("ffn", "dropout") if each != vary)):
                with grid.cell():
                    controls.fitting(key)
            if not own_text.is_missing(state):
                own_text.control()


def progress(config: RaceConfig, results: Results | None) -> None:
    named, grid = races.named(config, results), st.grid(2, min_column_width=320)
    for index, curve in enumerate(list(figures.TITLES)[: 4 if named else 2]):
        with grid.cell():
            charts.show(figures.curves(named, curve, config.steps), curve, 340 if index < 2 else 260)
    st.caption(
        _("A line is the mean of {seeds} seeds, and its band runs from the lowest to the highest.", seeds=config.seeds)
    )
    for name, standing in named.items():
        if steps := [step for step in standing.diverged if step]:
            st.warning(
                _(
                    "{name}: diverged at step {step:,}, on {count} of its seeds. Try a lower learning rate.",
                    name=name,
                    step=min(steps),
                    count=len(steps),
                )
            )
    if rows := [(name, " ".join(each.sample.split())) for name, each in named.items() if each.sample]:
        tables.table("samples", _("What each model writes"), [Column(_("Contender")), Column(_("Sample"))], rows)


def judgement(config: RaceConfig, results: Results) -> None:
    if not (gaps := verdict(results.standings)):
        return
    chart, side = st.columns(2, gap="medium")
    with chart:
        names = {name: races.name_of(config, name) for name in results.standings}
        charts.show(figures.differences(gaps, names), "differences", 140 + 50 * len(gaps))
    with side:
        st.success("  \n".join(races.sentence(config, gap) for gap in gaps), icon=":material/sports_score:")
        st.markdown(
            _(
                "Each dot is the difference on one seed, and the diamond is their mean. The leader beats a contender "
                "only if that contender's whole interval lies to the right of 0. The intervals are Tukey's: "
                "among equally good contenders, only 1 race in 20 would show any winner."
            )
        )


def final_table(config: RaceConfig, results: Results | None) -> None:
    columns = [Column(_("Contender")), Column(_("Width / hidden")), Column(_("Parameters"), whole)]
    rows: list[tuple[object, ...]] = []
    for name, model in config.contenders().items():
        rows.append(
            (races.name_of(config, name), f"{model.block.n_embed} / {model.block.hidden}", total(model_parts(model)))
        )
        if results:
            losses = results.standings[name].curves["held_out"][-1]
            rows[-1] += (float(losses.mean()), float(np.std(losses, ddof=1)), results.standings[name].tokens_per_second)
    if results:
        columns += [
            Column(_("Held-out loss"), partial(number, digits=4)),
            Column(_("Std"), partial(number, digits=2)),
            Column(_("Tokens a second"), whole),
        ]
    tables.table("race", _("The contenders"), columns, rows)


def shazeer() -> None:
    columns = [
        Column(_("FFN variant")),
        *(Column(_("{steps:,} steps", steps=steps), "{:.3f}".format) for steps in (65_536, 524_288)),
    ]
    rows = [(_(labels.VALUES["ffn"][name]), *values) for name, values in SHAZEER.items()]
    tables.table("shazeer", _("At a very different scale"), columns, rows, subject=About("T5-base"))
    st.caption(
        _(
            "Held-out log-perplexity of T5-base at equal parameters, from Shazeer, arXiv 2002.05202, Table 1. "
            "Compare its order with yours, not its numbers."
        )
    )


frame.heading(_("Which design learns better?"))
if session.shows("options"):
    settings()
request = races.wanted(state)
# Asked once: if the race ends while the page is drawn, `watch` draws the page again.
running = races.is_running()
with st.container():
    races.buttons(request, running)
outcome = None if running else races.finished(request)
if running:
    races.watch(progress)
else:
    if outcome:
        judgement(request.config, outcome)
    progress(request.config, outcome)
ours, theirs = st.columns([3, 2], gap="large")
with ours:
    final_table(request.config, outcome)
    st.caption(
        _(
            "Byte-level models, trained on {size:,} bytes of {source} and tested on its last tenth. Seeds are paired: "
            "each sees the same batches in every contender.",
            size=min(len(races.text_of(request).encode()) * 9 // 10, request.config.train_bytes or MAX_BYTES),
            source=_("your text") if request.text else _("Python's documentation"),
        )
    )
    if outcome:
        st.caption(_("Ran on {device}.", device=outcome.ran_on))
        subject.open_links(_("Open a trained layer on:"), weights="trained", layer=None)
with theirs:
    shazeer()
