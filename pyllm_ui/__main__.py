"""`python -m pyllm_ui` is the `pyllm` command, for a checkout that is not installed."""

from pyllm_ui.cli import app

app(prog_name="pyllm")
