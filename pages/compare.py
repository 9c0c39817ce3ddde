"""Design A against design B, on the same input and on the same weights wherever their shapes agree."""

from collections.abc import Sequence

import streamlit as st

from pyllm_core import experiments
from pyllm_core.experiments.comparison import variants_at_budget
from pyllm_core.spec import Cost, Setup, block_flops, block_parts, by_component, total
from pyllm_ui import about, charts, controls, figures, frame, labels, overflow, panels, rival, session, tables
from pyllm_ui.compute import measure_again, run
from pyllm_ui.formats import number, percent, signed_percent
from pyllm_ui.language import _
from pyllm_ui.scaling import Demand
from pyllm_ui.tables import Column

state = session.state()
models = a, b = state.stack, rival.model()
setups = [Setup(block=model.block, run=state.run) for model in models]
design_names = about.names_of_a_and_b()
tokens, whole = state.run.tokens, "{:,}".format


def side_by_side(key: str, caption: str, rows: Sequence[tuple[str, float, float]], exact: bool = False) -> None:
    columns = [
        Column(_("Quantity")),
        *(Column(side, whole if exact else number) for side in "AB"),
        Column(_("B against A"), signed_percent),
    ]
    tables.table(key, caption, columns, [(*row, row[2] / row[1] - 1 if row[1] else float("nan")) for row in rows])


def notes() -> None:
    panels.device_note()
    for side, model in zip(("A: ", "B: "), models, strict=True):
        panels.stand_in_note(model, side)


def sizes() -> None:
    first, second = (by_component(rival.parts(model)) for model in models)
    in_model = state.look.scope == "model"
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(figures.compare.sizes(design_names, [first, second], in_model), "sizes", 280)
        rows = [
            (_(label), first.get(name, 0), second.get(name, 0))
            for name, label in labels.COMPONENTS.items()
            if name in first | second
        ]
        all_parameters = _("Parameters in the whole model") if in_model else _("Parameters in one block")
        rows += [
            (all_parameters, sum(first.values()), sum(second.values())),
            (_("FLOPs at {tokens:,} tokens", tokens=tokens), rival.flops(a), rival.flops(b)),
        ]
        side_by_side("sizes", _("Exact counts"), rows, exact=True)
    with side:
        controls.segments("scope")
        rival.differences()
        rival.match_button()


def signals_cost(first: Setup, second: Setup) -> Cost:
    variances = [experiments.dropout_variance.cost(setup) for setup in (first, second)]
    return Cost.largest(*variances, experiments.contrast.cost(first, second.block))


def signals() -> None:
    notes()
    demand = Demand(signals_cost, uses_b=True)
    noise_a, noise_b = (run(experiments.dropout_variance, setup=setup, demand=demand).train for setup in setups)
    result = run(experiments.contrast, b.block, demand=demand)
    for side, setup in zip(("A: ", "B: "), setups, strict=True):
        overflow.stop_if_found(setup=setup, runs=state.run.runs, side=side)
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(figures.compare.overlaid(_("FFN hidden layer"), result.hidden, design_names), "hidden")
        names = [
            _("Share of zeros in the hidden layer"),
            *(f"RMS · {title}" for title in (_("FFN hidden"), _("Attention"), _("FFN output"), _("Output"))),
        ]
        rows = [*zip(names, *result.profiles, strict=True), (_("Variance in train mode"), noise_a, noise_b)]
        side_by_side("signals", _("On the same input") if result.gap else _("Statistics"), rows)
    with right:
        charts.show(figures.compare.overlaid(_("The block's output"), result.output, design_names), "outputs")
        if result.gap:
            st.markdown(
                _(
                    "B's output has cosine {cosine} with A's. Both get the same input, the same dropout masks and, "
                    "wherever shapes agree, the same weights, so the gap comes from the design alone.",
                    cosine=number(result.gap.cosine, 4),
                )
            )
        else:
            st.markdown(_("A and B differ in width, so each gets its own input from the same seed."))
    panels.provenance()


def time() -> None:
    notes()
    demand = Demand(lambda *both: Cost.largest(*map(experiments.forward_time.cost, both)), uses_b=True)
    first, second = (run(experiments.forward_time, setup=setup, demand=demand, measured=True) for setup in setups)
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(figures.compare.times([first, second], design_names), "times", 280)
    with side:
        names = (_("Attention"), "FFN", _("Whole block"))
        side_by_side(
            "times",
            _("Milliseconds"),
            [(name, 1000 * x, 1000 * y) for name, x, y in zip(names, first[:3], second[:3], strict=True)],
        )
        measure_again()
    panels.provenance()


def variants() -> None:
    panels.stand_in_note()
    chart, side = st.columns([2, 3], gap="medium")
    with side:
        # The counts hold at any size, so they come first, and stay even if the blocks are too large to run.
        rows = [
            (_(labels.VALUES["ffn"][name]), block.hidden, total(block_parts(block)), block_flops(block, tokens))
            for name, block in variants_at_budget(a.block).items()
        ]
        titles = (_("FFN hidden width"), _("Parameters"), _("FLOPs at {tokens:,} tokens", tokens=tokens))
        tables.table(
            "variants",
            _("Every variant at A's budget"),
            [Column(_("FFN variant")), *(Column(title, whole) for title in titles)],
            rows,
            subject=about.About(design_names[0], _("One block")),
        )
    with chart:
        profiles = run(experiments.variant_profiles)
        overflow.stop_if_found("mlp_in")
        charts.show(figures.compare.ffn_outputs(profiles), "variants", 420)
    st.markdown(
        _(
            "At one budget the variants cost the same. They differ in what they let through: "
            "ReLU zeroes {relu} of its hidden values and GELU {gelu}. "
            "Which learns better is a question for the Train page.",
            relu=percent(profiles["relu"].zeros),
            gelu=percent(profiles["gelu"].zeros),
        )
    )
    panels.provenance()


rival.show_controls()
{"sizes": sizes, "signals": signals, "time": time, "variants": variants}[frame.open_page(_("How do A and B differ?"))]()
