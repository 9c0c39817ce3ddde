"""Runs before every page: reads the link, draws what all pages share, and then runs the page."""

from contextlib import suppress

from pyllm_ui import controls, frame, language, navigation, panels, problems, session
from pyllm_ui.compute import NotRun

session.read_address()
language.choose(session.state().look.lang)
page = navigation.route()
session.write_address()

frame.styles()
frame.menu()
panels.main_controls()
panels.sidebar()
problems.show()
if navigation.PAGES[navigation.current()].live:
    panels.device_note()
    panels.stand_in_note()
with suppress(NotRun), controls.in_page():
    page.run()
