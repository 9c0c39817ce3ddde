"""The `pyllm` command."""

from pathlib import Path

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def main() -> None:
    """See inside a Transformer block."""


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def serve(context: typer.Context) -> None:
    """Run the app. Options go to `streamlit run`, for example --server.port 8080."""
    from streamlit.web.cli import main as streamlit

    # The wheel carries the launcher inside this package; a checkout has it one level up.
    package = Path(__file__).parent
    launcher = package / "app.py" if (package / "app.py").exists() else package.parent / "app.py"
    streamlit(["run", str(launcher), *context.args], prog_name="streamlit")
