"""The experiment behind each step. It picks the right choice itself, from what it measures."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyllm_core import experiments as ex
from pyllm_core import plots
from pyllm_core.experiments import reading
from pyllm_core.experiments.curves import normalised
from pyllm_core.plots import elements
from pyllm_core.plots.elements import Chart
from pyllm_core.plots.palette import COLOURS
from pyllm_core.plots.sizing import GIB
from pyllm_core.spec import (
    SITES,
    VARIANTS,
    Cost,
    block_parts,
    by_component,
    ffn_share,
    forward_flops,
    gated_budget,
    inference_memory,
    kv_cache,
    model_parts,
    summed,
    total,
    training_memory,
)
from pyllm_core.text import labels
from pyllm_core.text.formats import number
from pyllm_core.text.translation import _
from pyllm_core.training import RaceConfig, Results, verdict
from pyllm_ui.features import deep_stacks
from pyllm_ui.features.pretrained import traced_text
from pyllm_ui.features.race import own_race, race_panel
from pyllm_ui.state import schema
from pyllm_ui.state.schema import State
from pyllm_ui.widgets import charts
from pyllm_ui.widgets.running import compute, run


class Finding(NamedTuple):
    """The index of the right choice, the chart, and the values that the explanation quotes."""

    answer: int
    chart: Chart
    values: dict[str, Any]


def _nearest(value: float, choices: Sequence[float]) -> int:
    return min(range(len(choices)), key=lambda index: abs(choices[index] - value))


def larger(state: State) -> Finding:
    parts = block_parts(state.design.block)
    counts = by_component(parts)
    ratio = counts["ffn"] / counts["attention"]
    chart = plots.parameters.pie(parts, _("Where the parameters are"))
    return Finding(_nearest(ratio, (0.5, 1, 2)), chart, {"ffn": counts["ffn"], "attention": counts["attention"]})


def expansion(state: State) -> Finding:
    block = state.design.block
    after, before = ffn_share(block), ffn_share(block.replace(expansion=4))
    chart = plots.parameters.share_by_expansion(block, state.design.traits)
    return Finding(_nearest(after, (2 / 3, 0.8, 0.95)), chart, {"before": before, "after": after})


def whole_model(state: State) -> Finding:
    parts = model_parts(state.design)
    shares = {name: count / total(parts) for name, count in by_component(parts).items()}
    chart = plots.parameters.pie(parts, _("Where the parameters are"), tensors=False)
    return Finding(
        _nearest(shares["ffn"], (0.45, 2 / 3, 0.85)),
        chart,
        {"ffn": shares["ffn"], "embedding": shares["token_embedding"]},
    )


def heads(state: State) -> Finding:
    blocks = {count: block_parts(state.design.block.replace(heads=count)) for count in (4, 8, 16)}
    rows = {_("{heads} heads", heads=count): by_component(parts) for count, parts in blocks.items()}
    growth = total(blocks[8]) / total(blocks[4])
    chart = plots.sizing.components(_("Parameters by component"), rows)
    return Finding(_nearest(growth, (1, 1.3, 2)), chart, {"count": total(blocks[8])})


def width(state: State) -> Finding:
    block = state.design.block
    budget = gated_budget(block.n_embed, block.ffn)
    values = {"width": budget.width, "weights": budget.gated, "narrow": gated_budget(128, block.ffn).overshoot}
    widths, title = (1536, 2048, 3072), _("Weights of the FFN")
    names = [f"GELU, {budget.steps.plain:,}", *(f"SwiGLU, {each:,}" for each in widths)]
    counts = [budget.plain, *(gated_budget(block.n_embed, block.ffn.replace(hidden=each)).gated for each in widths)]
    colours = [COLOURS["stream"], *[COLOURS["ffn"]] * len(widths)]
    chart = elements.labelled_bars(
        title, _("Parameters, in millions"), names, [n / 1e6 for n in counts], [f"{n:,}" for n in counts], colours
    )
    return Finding(_nearest(budget.width, widths), chart, values)


def linear(state: State) -> Finding:
    plain, bent = (run(ex.linearity, state.setup.replace(ffn=ffn), 0.0) for ffn in ("linear", "gelu"))
    return Finding(
        _nearest(plain.unexplained, (0, 0.2, 0.5)),
        plots.activations.linearity(plain),
        {"linear": plain.unexplained, "gelu": bent.unexplained},
    )


def below_zero(_state: State) -> Finding:
    lows = {name: float(ex.curve(name, 2000).value.min()) for name in ("relu", "gelu", "silu")}
    return Finding(
        sum(low < 0 for low in lows.values()),
        plots.activations.curves([ex.curve("silu"), ex.curve("gelu"), ex.curve("relu")]),
        lows,
    )


def dead(state: State) -> Finding:
    result = run(ex.sparsity, state.setup, 0.0)
    at, low = result.chosen, result.bias.tolist().index(-2)
    values = {"zeros": result.zeros[at], "dead": result.dead[at], "later": result.dead[low]}
    return Finding(_nearest(result.dead[at], (0, 0.1, 0.5)), plots.activations.sparsity(result), values)


def gate(state: State) -> Finding:
    name = VARIANTS[state.design.block.ffn.variant].activation
    factors = ex.curve(name, 2000).value
    values = {"low": factors.min(), "high": factors.max()}
    return Finding(
        int(factors.max() > 1) + int(factors.min() < 0), plots.activations.gate_slices(ex.gate_map(name)), values
    )


def branches(state: State) -> Finding:
    result = run(ex.branches, state.setup)
    return Finding(
        _nearest(result.block.cosine, (0, 0.5, 1)),
        plots.block.rms_by_stage(run(ex.block_stages, state.setup)),
        {"cosine": result.block.cosine},
    )


def mixing(state: State) -> Finding:
    result = run(ex.perturb, state.setup, state.display.token)
    values = {"ffn": result.ffn.changed, "block": result.block.changed, "earlier": result.block.earlier}
    return Finding(_nearest(result.block.changed, (1, 22, 32)), plots.block.reach(result, True), values)


def norms(_state: State) -> Finding:
    outputs = normalised([1, 2, 3, 4])
    traces = [
        elements.bars([1, 2, 3, 4], values, schema.declared("norm").name_of(kind), colour)
        for (kind, values), colour in zip(outputs.items(), (COLOURS["norms"], COLOURS["stream"]), strict=True)
    ]
    chart = elements.chart(_("Both norms of [1, 2, 3, 4]"), traces, elements.index_axis(_("Input"), 4), _("Output"))
    centred = [kind for kind, values in outputs.items() if abs(values.mean()) < 1e-6]
    values = {kind: ", ".join(f"{value:.3f}" for value in each) for kind, each in outputs.items()}
    return Finding([["layernorm"], ["rmsnorm"], list(outputs)].index(centred), chart, values)


def dropout(state: State) -> Finding:
    result, runs = run(ex.site_check, state.setup, "ffn_branch"), run(ex.dropout_variance, state.setup)
    values = {"mean": result.measured.mean, "variance": result.measured.variance, "eval": runs.eval}
    return Finding(_nearest(result.measured.mean, (0.9, 1, 1.1)), plots.dropout.site(result), values)


def place(state: State) -> Finding:
    off = {f"drop_{site}": False for site in SITES}
    noise = {
        site: run(ex.dropout_variance, state.setup.replace(**off | {f"drop_{site}": True})).train for site in SITES
    }
    names, sizes = [_(labels.SITES[site]) for site in noise], list(noise.values())
    chart = elements.labelled_bars(
        _("Dropout at one site only"),
        _("Mean variance"),
        names,
        sizes,
        list(map(number, sizes)),
        [COLOURS["dropout"]] * len(sizes),
    )
    twice, ratio = (
        run(ex.site_check, state.setup.replace(drop_ffn_output=True), "ffn_branch"),
        max(sizes) / min(sizes),
    )
    return Finding(int(ratio > 1.1), chart, {"ratio": ratio, "zeroed": twice.measured.zeroed})


def context(state: State) -> Finding:
    short, long = (forward_flops(state.design, tokens) for tokens in (1024, state.sizing.context))
    shares = {
        name: {term.name: term.value / summed(terms) for term in terms}["scores"]
        for name, terms in (("short", short), ("long", long))
    }
    answer = ["ffn", "attention", "scores"].index(max(long, key=lambda term: term.value).name)
    return Finding(answer, plots.sizing.flops_by_context(state.design, state.sizing.context), shares)


def memory(state: State) -> Finding:
    serving, training = (
        inference_memory(state.design, state.sizing.context),
        training_memory(state.design, state.sizing.context),
    )
    values = {"serving": summed(serving) / GIB, "training": summed(training) / GIB, "state": summed(training[:3]) / GIB}
    values["each"] = summed(training[:3]) / total(model_parts(state.design))
    chart = plots.sizing.memory({_("Inference"): serving, _("Training"): training}, state.sizing.card)
    return Finding(int(values["training"] > state.sizing.card), chart, values)


def kv_heads(state: State) -> Finding:
    models = {count: state.design.replace(kv_heads=count) for count in (32, 8)}
    before, after = (summed(kv_cache(model, state.sizing.context)) / GIB for model in models.values())
    counts = [total(model_parts(model)) for model in models.values()]
    uses = {
        _("{heads} KV heads", heads=count): inference_memory(model, state.sizing.context)
        for count, model in models.items()
    }
    values = {"before": before, "after": after, "saved": 1 - counts[1] / counts[0]}
    return Finding(_nearest(after / before, (1, 0.5, 0.25)), plots.sizing.memory(uses, state.sizing.card), values)


def residual(state: State) -> Finding:
    kept, cut = (results := deep_stacks.overlaid(state)).values()
    values = {"kept": kept.stream[-1], "cut": cut.stream[-1], "gradient": cut.gradient[0]}
    return Finding(_nearest(np.log10(cut.stream[-1]), (0, -1, -10)), plots.depth.stream(results), values)


def placement(state: State) -> Finding:
    pre, post = (results := deep_stacks.overlaid(state)).values()
    values = {"rms": pre.stream[-1], "pre": pre.gradient[-1], "post": post.gradient[-1]}
    return Finding(int(post.gradient[-1] > pre.gradient[-1]), plots.depth.gradient(results), values)


def _losses(config: RaceConfig, results: Results | None) -> Chart:
    return plots.train.curves(results.standings if results else {}, "held_out", config.steps, config.label)


def race(state: State) -> Finding:
    results = race_panel.require_results(
        own_race.request_for(state), lambda *so_far: charts.show(_losses(*so_far), "so_far", 420)
    )
    (gap,) = verdict(results.standings)
    answer = ["gelu", "swiglu"].index(gap.leader) if gap.decisive else 2
    chart = plots.train.differences([gap], {name: state.race.label(name) for name in results.standings})
    return Finding(answer, chart, {"verdict": gap.sentence(state.race.label)})


def neuron(state: State) -> Finding:
    seen, inspection = traced_text.trace_text(state), state.inspection
    layer, unit = (
        min(inspection.layer or 0, seen.model.config.layers - 1),
        min(inspection.neuron or 0, seen.model.config.block.hidden - 1),
    )
    up, _down = compute((seen.key[:2], layer, unit), partial(reading.promoted, seen.model, layer, unit), Cost(0, 0))
    words = [seen.vocabulary.label(token) for token in up.ids]
    years = sum(word.strip().isdigit() and len(word.strip()) == 4 for word in words)
    chart = plots.pretrained.promoted(_("Tokens that neuron {neuron} promotes", neuron=unit), up, words)
    return Finding(
        1 if years > len(words) / 2 else 2,
        chart,
        {"years": years, "count": len(words), "activity": float(seen.trace.hidden[layer, -1, unit])},
    )
