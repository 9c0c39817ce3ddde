"""The `pyllm` command."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pyllm_core.spec import Refusal, summary
from pyllm_core.spec.locating import locate
from pyllm_ui.formats import binary_size, flops, percent

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def main() -> None:
    """See inside a Transformer block."""


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (Refusal, MemoryError) as error:
        raise SystemExit(" ".join(f"pyllm: {error}".splitlines())) from None


@app.command()
def count(
    model: Annotated[str, typer.Argument(help="A preset, a config.json, its folder, or a hub id.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object of integers.")] = False,
    tokens: Annotated[int, typer.Option(help="The length of the sequence whose FLOPs are counted.")] = 1024,
) -> None:
    """Count a model's parameters, FLOPs and KV cache exactly, without loading a weight."""
    with _refusals():
        found = locate(model)
        figures = summary(found.model, tokens)
    if found.assumed:
        keys = ", ".join(found.assumed.values())
        typer.echo(f"pyllm: The file has no {keys}, so the defaults of {found.family} were assumed.", err=True)
    if as_json:
        print(json.dumps(figures, indent=2))
        return
    work, cache = figures.pop("forward_flops"), figures.pop("kv_bytes_per_token")
    rows = [(name, count, percent(count / figures["total"])) for name, count in figures.items() if count]
    rows = [*rows[2:], *rows[:2], ("forward_flops", work, f"{flops(work)} at {tokens:,} tokens")]
    rows.append(("kv_bytes_per_token", cache, f"{binary_size(cache)} at 2 bytes a value"))
    for name, value, note in rows:
        print(f"{name:<20}{value:>{len(f'{work:,}') + 6},}  {note:>6}")
    print("Language model only. Tied weights count once; active leaves out the experts that a token skips.")


@app.command()
def fetch(model: Annotated[str, typer.Argument(help="A hub id, or the short name of a model on offer.")]) -> None:
    """Download a pretrained model, or mend its damaged files, so that the app can open it with no network."""
    from tqdm import tqdm

    from pyllm_core import pretrained
    from pyllm_ui import models

    def show(done: int, size: int | None) -> None:
        bar.total = size
        bar.update(done - bar.n)

    name = models.named(model)
    with _refusals(), tqdm(unit="B", unit_scale=True, disable=None, leave=False) as bar:
        print(pretrained.fetch(models.listed()[name] if name else model, show, pretrained.read_config))
    if name is None:
        typer.echo("Add it to PYLLM_MODELS to offer it to visitors.", err=True)


@app.command()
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
    from pyllm_ui import train_command

    with _refusals():
        print(train_command.train(settings or [], text, "json" if as_json else "csv" if as_csv else "table"))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def serve(context: typer.Context) -> None:
    """Run the app. Options go to `streamlit run`, for example --server.port 8080."""
    from streamlit.web.cli import main as streamlit

    # The wheel carries the launcher inside this package; a checkout has it one level up.
    package = Path(__file__).parent
    launcher = package / "app.py" if (package / "app.py").exists() else package.parent / "app.py"
    streamlit(["run", str(launcher), *context.args], prog_name="streamlit")
