"""Runs the race that `pyllm train` was asked for, and writes its results as text."""

import csv
import json
from io import StringIO
from pathlib import Path

from tqdm import tqdm

from pyllm_core.experiments.infrastructure.devices import allow_only
from pyllm_core.experiments.infrastructure.progress import monitor
from pyllm_core.spec import Refusal, model_parts, total
from pyllm_core.training import RACES, Results, race, read_text, verdict
from pyllm_core.training.corpus import MAX_BYTES
from pyllm_ui.server.settings import settings
from pyllm_ui.state import link, schema
from pyllm_ui.state.schema import State


def state_of(words: list[str]) -> State:
    """Read a ready race's name, and key=value pairs as a link has them."""
    named = [word for word in words if "=" not in word]
    query = dict(word.split("=", 1) for word in words if "=" in word)
    keys = [*RACES["variants"].options(), "seed", "device"]
    if unknown := [word for word in named if word not in RACES] + [key for key in query if key not in keys]:
        raise Refusal(
            "{word!r} is not a ready race ({races}) or a setting ({keys}).",
            word=unknown[0],
            races=", ".join(RACES),
            keys=", ".join(keys),
        )
    state, problems = link.decode(link.encode(State(race=RACES[named[-1] if named else "variants"])) | query)
    if problems:
        rule = schema.allowed(key := problems[0].key)
        raise Refusal(
            "{key} takes {takes}.", key=key, takes=", ".join(rule.choices) or "{:g} to {:g}".format(*rule.bounds or ())
        )
    return state


def _summary(results: Results) -> dict[str, dict[str, object]]:
    return {
        name: {
            "parameters": total(model_parts(each.model)),
            "tokens_per_second": round(each.tokens_per_second),
            "sample": each.sample,
        }
        for name, each in results.standings.items()
    }


def _as_csv(results: Results) -> str:
    text, rows = StringIO(), results.rows()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().rstrip()


def _as_table(results: Results) -> str:
    lines = [f"{'contender':<10}{'parameters':>12}{'tokens/s':>10}  held-out loss by seed"]
    for name, each in results.standings.items():
        seeds = zip(each.curves["held_out"][-1], each.diverged, strict=True)
        losses = "  ".join(f"diverged at step {step}" if step else f"{loss:.3f}" for loss, step in seeds)
        lines.append(f"{name:<10}{total(model_parts(each.model)):>12,}{each.tokens_per_second:>10,.0f}  {losses}")
    lines += [gap.sentence() for gap in verdict(results.standings)]
    return "\n".join([*lines, f"Ran on {results.ran_on}."])


def run_and_report(words: list[str], file: Path | None, *, as_json: bool, as_csv: bool) -> str:
    state, text = state_of(words), None
    allow_only(settings().device)
    if file:
        with file.open("rb") as opened:
            text = read_text(opened.read(MAX_BYTES + 1))
    with tqdm(total=100, leave=False, disable=None, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        monitor.set(lambda done, _results: bar.update(int(100 * done) - bar.n))
        results = race(state.race, text, state.run.seed, state.run.device)
    if as_json:
        gaps = [gap._asdict() for gap in verdict(results.standings)]
        return json.dumps(
            {"ran_on": results.ran_on, "contenders": _summary(results), "verdict": gaps, "curves": results.rows()},
            indent=2,
        )
    return _as_csv(results) if as_csv else _as_table(results)
