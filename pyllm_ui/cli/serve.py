"""`pyllm serve`"""

from pathlib import Path

import typer


def serve(context: typer.Context) -> None:
    """Run the app. Options go to `streamlit run`, for example --server.port 8080."""
    from pyllm_ui.internals.streamlit_api import run_command

    # The wheel carries the launcher inside the package; a checkout has it one level up.
    package = Path(__file__).parents[1]
    launcher = package / "app.py" if (package / "app.py").exists() else package.parent / "app.py"
    run_command(["run", str(launcher), *context.args])
