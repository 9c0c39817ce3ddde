"""`pyllm train`"""

from pathlib import Path
from typing import Annotated

import typer

from pyllm_ui.cli.refusals import one_line_refusals


def train(
    settings: Annotated[
        list[str] | None,
        typer.Argument(help="A ready race such as overfitting, and link keys such as variants=relu,swiglu steps=200."),
    ] = None,
    text: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A text file to train on.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the curves and the verdict as JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the curves as CSV.")] = False,
) -> None:
    """Race small language models against each other."""
    from pyllm_ui.cli.race_report import run_and_report

    with one_line_refusals():
        print(run_and_report(settings or [], text, as_json=as_json, as_csv=as_csv))
