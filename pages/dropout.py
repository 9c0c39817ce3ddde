"""The same weights and input, run many times in train mode."""

from functools import partial
from math import sqrt

import numpy as np
import streamlit as st

from pyllm_core import experiments, plots
from pyllm_core.experiments.sites import theory as expected
from pyllm_core.spec import SITES
from pyllm_core.text import labels
from pyllm_core.text.formats import number, percent
from pyllm_core.text.translation import N_, _
from pyllm_ui.features import trained_layer
from pyllm_ui.state import session
from pyllm_ui.widgets import charts, controls, notes, overflow, tables
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.running import run
from pyllm_ui.widgets.tables import Column

state, setup = session.state(), trained_layer.chosen_setup()
dropout, runs = state.design.block.dropout, state.run.runs
rates = dropout.rates()
views = Views()


def switches() -> None:
    controls.slider("dropout", step=0.01)
    controls.option("runs")
    st.caption(_("Where dropout acts"))
    own_rates = [site for site in SITES if rates[site] and getattr(dropout, site) is not True]
    for site in SITES:
        label = _(labels.SITES[site])
        if site in own_rates:
            label = _("{site}, at its own rate of {rate:g}", site=label, rate=rates[site])
        controls.toggle(f"drop_{site}", label)
    if own_rates:
        controls.shortcut(_("Use p at every site"), "shared_rate", **{f"drop_{site}": True for site in own_rates})


def double_dropout_note() -> None:
    if rates["ffn_output"] and rates["ffn_branch"]:
        note = _(
            "Double dropout: the FFN's output is dropped twice in a row, so {both} of it is zeroed and not {one}.",
            both=percent(expected(dropout, "ffn_branch").zeroed),
            one=percent(rates["ffn_branch"]),
        )
        st.info(note)


@views.add
def spread() -> None:
    result = run(experiments.dropout_variance, setup)
    overflow.stop_if_found(setup, runs=runs)
    tables.headlines(
        (_("Variance in train mode"), number(result.train), "dropout"),
        (_("Variance in eval mode"), number(result.eval), "stream"),
        (_("Noise against signal"), percent(sqrt(result.train) / result.eval_rms if result.eval_rms else 0), None),
    )
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.dropout.spread(result), "spread", 360)
    with right:
        charts.show(plots.dropout.by_element(result), "variance_by_element", 360)
    st.markdown(
        _(
            "Over {runs:,} runs on the same weights and input, "
            "an output value has a typical std of {std} in train mode. "
            "Eval mode switches dropout off, so its runs are identical.",
            runs=runs,
            std=number(sqrt(result.train)),
        )
    )


@views.add
def variance() -> None:
    result = run(experiments.dropout_variance, setup)
    overflow.stop_if_found(setup, runs=runs)
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.dropout.by_token(result), "variance_by_token", 400)
    with right:
        charts.show(plots.dropout.stds(result), "stds", 400)
    st.markdown(
        _(
            "The variance is {first} at the first token and {last} at the last one shown. "
            "Dropout's noise grows with the values it drops.",
            first=number(result.by_token[0]),
            last=number(result.by_token[-1]),
        )
    )
    if state.run.causal and not setup.trained:
        st.markdown(
            _("Under a causal mask early tokens average over fewer others, so their attention output is larger.")
        )


@views.add
def convergence() -> None:
    result = run(experiments.convergence, setup)
    overflow.stop_if_found(setup, runs=runs)
    charts.show(plots.dropout.convergence(result), "convergence", 420)
    st.markdown(
        _(
            "One run is {first} from the eval output, and the mean of {runs:,} runs is {last} from it. "
            "Dropout keeps the mean at its own site, "
            "but a non-linear step after it can leave a small gap that never closes.",
            first=number(result.distance[0]),
            last=number(result.distance[-1]),
            runs=runs,
        )
    )


@views.add
def sweep() -> None:
    result = run(experiments.rate_sweep, setup)
    overflow.stop_if_found(setup, runs=result.runs)
    charts.show(plots.dropout.sweep(result), "sweep", 420)
    st.markdown(
        _(
            "At p = {rate:g} the variance is {variance}. Survivors are scaled by 1 / (1 − p), "
            "so it climbs steeply as p nears 1. Each point takes {runs} runs.",
            rate=dropout.rate,
            variance=number(result.variance[result.chosen]),
            runs=result.runs,
        )
    )
    if overflowed := result.rates[~np.isfinite(result.variance)].tolist():
        note = _(
            "The line has no point at p = {rates}, where the scaled-up survivors overflow {dtype}.",
            rates=_(", ").join(f"{rate:.2g}" for rate in overflowed),
            dtype=state.run.dtype,
        )
        st.caption(note)


@views.add
def theory() -> None:
    site = state.display.site
    controls.select("site")
    result = run(experiments.site_check, setup, site)
    overflow.stop_if_found(setup, runs=runs)
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.dropout.site(result), "site", 400)
    with side:
        quantities = {"zeroed": N_("Share zeroed"), "mean": N_("Mean / x"), "variance": N_("Variance / x²")}
        columns = {
            "quantity": Column(_("Quantity"), names=quantities),
            "theory": Column(_("Theory"), partial(number, digits=4)),
            "measured": Column(_("Measured"), partial(number, digits=4)),
        }
        tables.table("site", _("Over {runs:,} runs", runs=runs), result.to_frame(), columns)
        p = result.theory.zeroed
        filled = rf"=x^2\dfrac{{{p:.4g}}}{{{1 - p:.4g}}}={result.theory.variance:.4f}\,x^2"
        st.markdown(r"$\mathrm{Var}=x^2\dfrac{p}{1-p}" + filled + "$")
        if site in ("ffn_output", "ffn_branch"):
            st.markdown(
                _("The FFN's own dropout and its branch's act on the same values, so they are measured together.")
            )
        if not p and getattr(dropout, site) is True:
            st.markdown(_("This site is on, but p is 0, so nothing is dropped. Raise p to see its effect."))
        elif not p:
            st.markdown(_("Dropout is off at this site. Switch it on to see its effect."))


heading(_("What does dropout do?"))
views.draw_tabs()
with st.container():
    double_dropout_note()
if session.shows("options"):
    main, aside = st.columns([7, 2], gap="medium")
    with aside.container(key="switches", horizontal=True):
        switches()
    with main:
        views.draw_chosen()
else:
    views.draw_chosen()
notes.provenance(setup)
