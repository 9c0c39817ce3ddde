"""Predict, then reveal. Each step runs a configuration of its own, whatever the visitor has set elsewhere."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from pyllm_core.text.translation import _
from pyllm_ui.features.lesson.claims import CLAIMS
from pyllm_ui.features.lesson.steps import STEPS, Step
from pyllm_ui.state import link, session
from pyllm_ui.state.registry import PAGES
from pyllm_ui.state.schema import State
from pyllm_ui.widgets import charts, controls, navigation
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.running import NotRun

names = list(STEPS)
place = session.state().lesson
name, guess = place.step if place.step in STEPS else names[0], place.guess
index = names.index(name)
views = Views()


def configured(options: dict[str, Any]) -> State:
    return State.of(**session.preset_options(options.get("preset")) | options)


def open_link(page: str, options: dict[str, Any], **place: Any) -> None:
    """Link to a page with these options. The link holds the place in the lesson, so that the page can lead back."""
    label = _("Open this on the {page} page", page=_(PAGES[page].title))
    navigation.page_link(page, link.encode(configured(options).replace(**place)), label)


def ask(step: Step) -> None:
    if step.needs:
        st.caption(_(step.needs))
    st.markdown(_("Commit to a guess, and the experiment will run."))
    with st.container(horizontal=True, key="choices"):
        for number, choice in enumerate(step.choices):
            st.button(
                _(choice),
                key=f"guess_{number}",
                size="large",
                on_click=partial(session.update, step=name, guess=number),
            )


def reveal(step: Step, guessed: int) -> None:
    finding = step.find(configured(step.options))
    side, chart = st.columns([2, 3], gap="large")
    with side:
        right = _(step.choices[finding.answer])
        if guessed == finding.answer:
            st.success(_("Right: {answer}", answer=right), icon=":material/check_circle:")
        else:
            st.info(
                _("Your guess: {guess}  \nThe experiment: **{answer}**", guess=_(step.choices[guessed]), answer=right),
                icon=":material/science:",
            )
        st.markdown(_(step.explanation, **finding.values))
        open_link(step.page, step.options, step=name, guess=guessed)
    with chart:
        charts.show(finding.chart, name, 420)


@views.add
def steps() -> None:
    step = STEPS[name]
    with bar.container(horizontal=True, vertical_alignment="center", wrap=False, key="stepper"):
        back = partial(session.update, step=names[index - 1], guess=None)
        st.button(_("Back"), key="back", disabled=not index, on_click=back)
        titles = {each: f"{at} / {len(names)} · {_(STEPS[each].title)}" for at, each in enumerate(names, 1)}
        controls.select("step", titles, shown=name, label_visibility="collapsed")
        ahead: dict[str, Any] = {"step": names[index + 1], "guess": None} if name != names[-1] else {"view": "claims"}
        st.button(
            _("Skip") if guess is None else _("Next"),
            key="next",
            type="secondary" if guess is None else "primary",
            on_click=partial(session.update, **ahead),
        )
    st.header(_(step.question), anchor=False)
    if guess is None or guess >= len(step.choices):
        ask(step)
    else:
        reveal(step, guess)


@views.add
def claims() -> None:
    st.markdown(_("If your book says one of these, here is what the library computes, and why the two differ."))
    grid = st.grid(2, min_column_width=320, border=True)
    for claim in CLAIMS:
        with grid.cell(), suppress(NotRun):
            st.markdown(":orange-badge[{}] {}".format(_("Often said"), _(claim.said)))
            st.markdown(":green-badge[{}] {}".format(_("In fact"), _(claim.found, **claim.check())))
            open_link(claim.page, claim.options, step="claims")


heading(_("The FFN and the block, in {count} questions", count=len(STEPS)))
bar = st.container(horizontal=True, vertical_alignment="center")
with bar:
    views.draw_tabs()
views.draw_chosen()
