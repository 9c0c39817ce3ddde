"""Runs before every page: reads the link, draws what all pages share, and then runs the page."""

from contextlib import suppress

import streamlit as st

from pyllm_ui.features.lesson import detour
from pyllm_ui.features.race import race_panel
from pyllm_ui.shell import frame, link_warnings, settings_panel, size_notes
from pyllm_ui.state import session
from pyllm_ui.text import language
from pyllm_ui.widgets import binding, navigation, notes
from pyllm_ui.widgets.running import NotRun

session.read_address()
language.choose(session.state().display.lang)
run_page = navigation.route()
session.write_address()

frame.styles()
frame.menu()
settings_panel.sidebar()
page, own_block = session.page(), session.controls_own_block()
if own_block:
    settings_panel.main_controls()

# Notes come and go in one container. Anything else would move the page's controls, which then lose the focus.
with st.container():
    link_warnings.show()
    detour.link_back()
    race_panel.link_to_running_race()
    if page.runs_block or not own_block:
        notes.device_note()
    if own_block:
        size_notes.assumed_sizes_note()
        size_notes.fixed_sizes_note()
        size_notes.moved_heads_note()
    if own_block and page.runs_block:
        notes.stand_in_note()

with suppress(NotRun), binding.in_page():
    run_page()
