"""`pyllm fetch`"""

from typing import Annotated

import typer

from pyllm_ui.cli.refusals import one_line_refusals


def fetch(model: Annotated[str, typer.Argument(help="A hub id, or the short name of a model on offer.")]) -> None:
    """Download a pretrained model, or mend its damaged files, so that the app can open it with no network."""
    from tqdm import tqdm

    from pyllm_core import pretrained
    from pyllm_ui.server import models

    def show(done: int, size: int | None) -> None:
        bar.total = size
        bar.update(done - bar.n)

    name = models.named(model)
    with one_line_refusals(), tqdm(unit="B", unit_scale=True, disable=None, leave=False) as bar:
        print(pretrained.fetch(models.listed()[name] if name else model, show, pretrained.read_config))
    if name is None:
        typer.echo("Add it to PYLLM_MODELS to offer it to visitors.", err=True)
