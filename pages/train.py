"""Small language models, trained head to head."""

from functools import partial

import numpy as np
import streamlit as st

from pyllm_core import plots
from pyllm_core.frames import frame
from pyllm_core.spec import model_parts, total
from pyllm_core.spec.race import RACE_TITLES
from pyllm_core.spec.variants import SHAZEER, VARIANT_LABELS
from pyllm_core.text.formats import number
from pyllm_core.text.translation import _
from pyllm_core.training import RACES, RaceConfig, Results, verdict
from pyllm_core.training.corpus import MAX_BYTES
from pyllm_ui.features import trained_layer
from pyllm_ui.features.race import own_race, race_panel, text_upload
from pyllm_ui.state import own_text, session
from pyllm_ui.widgets import charts, controls, tables
from pyllm_ui.widgets.about import About
from pyllm_ui.widgets.heading import heading
from pyllm_ui.widgets.tables import Column

CHOICES = {"ffn": "variants", "expansion": "expansions", "dropout": "rates"}
SIZES = ("steps", "seeds", "lr", "race_width", "race_layers", "race_batch", "race_tokens", "train_bytes", "race_dtype")

state, whole = session.state(), "{:,.0f}".format


def settings() -> None:
    vary = state.race.vary
    with st.container(horizontal=True, gap="xsmall"):
        for name, config in RACES.items():
            st.button(
                _(RACE_TITLES[name]),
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
                    controls.option(key)
            if not own_text.is_missing(state):
                text_upload.control()


def progress(config: RaceConfig, results: Results | None) -> None:
    standings, grid = results.standings if results else {}, st.grid(2, min_column_width=320)
    named = {config.label(name): standing for name, standing in standings.items()}
    for index, curve in enumerate(list(plots.train.TITLES)[: 4 if named else 2]):
        with grid.cell():
            charts.show(plots.train.curves(named, curve, config.steps), curve, 340 if index < 2 else 260)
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
    if samples := {name: " ".join(each.sample.split()) for name, each in named.items() if each.sample}:
        columns = {"contender": Column(_("Contender")), "sample": Column(_("Sample"))}
        written = frame({"contender": samples}, sample=list(samples.values()))
        tables.table("samples", _("What each model writes"), written, columns)


def judgement(config: RaceConfig, results: Results) -> None:
    if not (gaps := verdict(results.standings)):
        return
    chart, side = st.columns(2, gap="medium")
    with chart:
        names = {name: config.label(name) for name in results.standings}
        charts.show(plots.train.differences(gaps, names), "differences", 140 + 50 * len(gaps))
    with side:
        st.success("  \n".join(gap.sentence(config.label) for gap in gaps), icon=":material/sports_score:")
        st.markdown(
            _(
                "Each dot is the difference on one seed, and the diamond is their mean. The leader beats a contender "
                "only if that contender's whole interval lies to the right of 0. The intervals are Tukey's: "
                "among equally good contenders, only 1 race in 20 would show any winner."
            )
        )


def final_table(config: RaceConfig, results: Results | None) -> None:
    models = config.contenders()
    table = frame(
        {"contender": map(config.label, models)},
        widths=[f"{model.block.n_embed} / {model.block.hidden}" for model in models.values()],
        parameters=[total(model_parts(model)) for model in models.values()],
    )
    columns = {
        "contender": Column(_("Contender")),
        "widths": Column(_("Width / hidden")),
        "parameters": Column(_("Parameters"), whole),
    }
    if results:
        losses = [standing.curves["held_out"][-1] for standing in results.standings.values()]
        table["loss"], table["std"] = np.mean(losses, axis=1), np.std(losses, axis=1, ddof=1)
        table["speed"] = [standing.tokens_per_second for standing in results.standings.values()]
        columns |= {
            "loss": Column(_("Held-out loss"), partial(number, digits=4)),
            "std": Column(_("Std"), partial(number, digits=2)),
            "speed": Column(_("Tokens a second"), whole),
        }
    tables.table("race", _("The contenders"), table, columns)


def shazeer() -> None:
    early, late = zip(*SHAZEER.values(), strict=True)
    columns = {
        "variant": Column(_("FFN variant"), names=VARIANT_LABELS),
        "early": Column(_("{steps:,} steps", steps=65_536), "{:.3f}".format),
        "late": Column(_("{steps:,} steps", steps=524_288), "{:.3f}".format),
    }
    results = frame({"variant": SHAZEER}, early=early, late=late)
    tables.table("shazeer", _("At a very different scale"), results, columns, subject=About("T5-base"))
    st.caption(
        _(
            "Held-out log-perplexity of T5-base at equal parameters, from Shazeer, arXiv 2002.05202, Table 1. "
            "Compare its order with yours, not its numbers."
        )
    )


heading(_("Which design learns better?"))
if session.shows("options"):
    settings()
request = own_race.request_for(state)
# Asked once: if the race ends while the page is drawn, `watch` draws the page again.
running = own_race.is_running()
with st.container():
    race_panel.buttons(request, running)
outcome = None if running else own_race.results_of(request)
if running:
    race_panel.watch(progress)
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
            size=min(len(request.text.encode()) * 9 // 10, request.config.train_bytes or MAX_BYTES),
            source=_("your text") if request.own_text else _("Python's documentation"),
        )
    )
    if outcome:
        st.caption(_("Ran on {device}.", device=outcome.ran_on))
        trained_layer.open_links(_("Open a trained layer on:"), weights="trained", layer=None)
with theirs:
    shazeer()
