"""The `pyllm` command. Each command imports torch or Streamlit only when it runs, so that `count` starts at once."""

import typer

from pyllm_ui.cli.count import count
from pyllm_ui.cli.fetch import fetch
from pyllm_ui.cli.serve import serve
from pyllm_ui.cli.train import train

app = typer.Typer(
    help="See inside a Transformer block.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(count)
app.command()(fetch)
app.command()(train)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(serve)
