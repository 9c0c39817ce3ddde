"""What `pyllm train` does."""

import csv
import json
from io import StringIO
from pathlib import Path

from tqdm import tqdm

from pyllm_core.experiments.devices import allow_only
from pyllm_core.experiments.experiment import monitor
from pyllm_core.spec import Refusal, model_parts, total
from pyllm_core.training import RACES, Results, race, read_text, verdict
from pyllm_core.training.corpus import MAX_BYTES
from pyllm_ui import link
from pyllm_ui.settings import settings
from pyllm_ui.state import State


def state_of(words: list[str]) -> State:
    """From a ready race's name and key=value pairs, which are those of a link."""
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
        rule = link.allowed(key := problems[0].key)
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
    lines += [gap.sentence.format(**gap._asdict()) for gap in verdict(results.standings)]
    return "\n".join([*lines, f"Ran on {results.ran_on}."])


def train(words: list[str], file: Path | None, form: str) -> str:
    state, text = state_of(words), None
    allow_only(settings().device)
    if file:
        with file.open("rb") as opened:
            text = read_text(opened.read(MAX_BYTES + 1))
    with tqdm(total=100, leave=False, disable=None, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        monitor.set(lambda done, _results: bar.update(int(100 * done) - bar.n))
        results = race(state.race, text, state.run.seed, state.run.device)
    if form == "json":
        gaps = [gap._asdict() for gap in verdict(results.standings)]
        return json.dumps(
            {"ran_on": results.ran_on, "contenders": _summary(results), "verdict": gaps, "curves": results.rows()},
            indent=2,
        )
    return _as_csv(results) if form == "csv" else _as_table(results)
