"""The same weights and input, run many times in train mode."""

from math import sqrt

import numpy as np
import streamlit as st

from pyllm_core import experiments
from pyllm_core.experiments.sites import theory as expected
from pyllm_core.spec import SITES
from pyllm_ui import charts, controls, frame, labels, overflow, panels, session, tables
from pyllm_ui.compute import run
from pyllm_ui.figures import dropout as figures
from pyllm_ui.formats import number, percent
from pyllm_ui.language import _
from pyllm_ui.tables import Column

state = session.state()
dropout, runs = state.stack.block.dropout, state.run.runs
rates = dropout.rates()


def switches() -> None:
    controls.slider("dropout", 0.01)
    controls.number("runs", step=10)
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


def spread() -> None:
    result = run(experiments.dropout_variance)
    overflow.stop_if_found(runs=runs)
    tables.headlines(
        (_("Variance in train mode"), number(result.train), "dropout"),
        (_("Variance in eval mode"), number(result.eval), "stream"),
        (_("Noise against signal"), percent(sqrt(result.train) / result.eval_rms if result.eval_rms else 0), None),
    )
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(figures.spread(result), "spread", 360)
    with right:
        charts.show(figures.by_element(result), "variance_by_element", 360)
    st.markdown(
        _(
            "Over {runs:,} runs on the same weights and input, "
            "an output value has a typical std of {std} in train mode. "
            "Eval mode switches dropout off, so its runs are identical.",
            runs=runs,
            std=number(sqrt(result.train)),
        )
    )


def variance() -> None:
    result = run(experiments.dropout_variance)
    overflow.stop_if_found(runs=runs)
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(figures.by_token(result), "variance_by_token", 400)
    with right:
        charts.show(figures.stds(result), "stds", 400)
    st.markdown(
        _(
            "The variance is {first} at the first token and {last} at the last one shown. "
            "Dropout's noise grows with the values it drops.",
            first=number(result.by_token[0]),
            last=number(result.by_token[-1]),
        )
    )
    if state.run.causal and not session.visit().setup.trained:
        st.markdown(
            _("Under a causal mask early tokens average over fewer others, so their attention output is larger.")
        )


def convergence() -> None:
    result = run(experiments.convergence)
    overflow.stop_if_found(runs=runs)
    charts.show(figures.convergence(result), "convergence", 420)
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


def sweep() -> None:
    result = run(experiments.rate_sweep)
    overflow.stop_if_found(runs=result.runs)
    charts.show(figures.sweep(result), "sweep", 420)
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


def theory() -> None:
    site = state.look.site
    controls.select("site")
    result = run(experiments.site_check, site)
    overflow.stop_if_found(runs=runs)
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(figures.site(result), "site", 400)
    with side:
        names = (_("Share zeroed"), _("Mean / x"), _("Variance / x²"))
        columns = [
            Column(_("Quantity")),
            *(Column(title, lambda value: number(value, 4)) for title in (_("Theory"), _("Measured"))),
        ]
        tables.table(
            "site",
            _("Over {runs:,} runs", runs=runs),
            columns,
            list(zip(names, result.theory, result.measured, strict=True)),
        )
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


views = {"spread": spread, "variance": variance, "convergence": convergence, "sweep": sweep, "theory": theory}
view = views[frame.open_page(_("What does dropout do?"))]
with st.container():
    double_dropout_note()
if session.shows("options"):
    main, aside = st.columns([7, 2], gap="medium")
    with aside.container(key="switches", horizontal=True):
        switches()
    with main:
        view()
else:
    view()
panels.provenance()
