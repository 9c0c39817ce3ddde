"""Runs before every page: reads the link, draws what all pages share, and then runs the page."""

from contextlib import suppress

import streamlit as st

from pyllm_ui import controls, frame, language, navigation, panels, problems, races, session, subject
from pyllm_ui.compute import NotRun

session.read_address()
language.choose(session.state().look.lang)
page = navigation.route()
session.write_address()

frame.styles()
frame.menu()
entry = navigation.PAGES[navigation.current()]
trained = entry.takes_weights and session.value("weights") != "random"
if navigation.current() != "lesson":
    panels.sidebar(block=entry.block and not trained)
with suppress(NotRun), session.own_setup_afterwards():
    if entry.block and not trained:
        panels.main_controls()
    # Notes come and go in one container. Anything else would move the page's controls, which then lose the focus.
    with st.container():
        problems.show()
        navigation.back_to_lesson()
        if races.is_running() and navigation.current() != "train":
            races.keep_alive()
        if entry.live or not entry.block:
            panels.device_note()
        if entry.block and not trained:
            panels.assumed_sizes_note()
            panels.fixed_sizes_note()
        if entry.live and not trained:
            panels.stand_in_note()
    if trained:
        subject.choose_trained()
    with controls.in_page():
        page.run()
