"""`pyllm count`"""

import json
from typing import Annotated

import typer

from pyllm_core.spec import summary
from pyllm_core.spec.locating import locate
from pyllm_core.text.formats import binary_size, flops, percent
from pyllm_ui.cli.refusals import one_line_refusals


def count(
    model: Annotated[str, typer.Argument(help="A preset, a config.json, its folder, or a hub id.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object of integers.")] = False,
    tokens: Annotated[int, typer.Option(help="The length of the sequence whose FLOPs are counted.")] = 1024,
) -> None:
    """Count a model's parameters, FLOPs and KV cache exactly, without loading a weight."""
    with one_line_refusals():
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
