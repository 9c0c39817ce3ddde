"""Design A against design B, on the same input and on the same weights wherever their shapes agree."""

from collections.abc import Sequence
from math import nan

import pandas as pd
import streamlit as st

from pyllm_core import experiments, plots
from pyllm_core.experiments.comparison import variants_at_budget
from pyllm_core.frames import frame
from pyllm_core.spec import Cost, Setup, block_flops, block_parts, by_component, total
from pyllm_core.spec.variants import VARIANT_LABELS
from pyllm_core.text import labels
from pyllm_core.text.formats import number, percent, signed_percent
from pyllm_core.text.translation import _
from pyllm_ui.features import design_b
from pyllm_ui.state import session
from pyllm_ui.widgets import about, charts, controls, notes, overflow, tables
from pyllm_ui.widgets.heading import Views, heading
from pyllm_ui.widgets.running import measure_again, run
from pyllm_ui.widgets.scaling import Demand
from pyllm_ui.widgets.tables import Column

state = session.state()
models = a, b = state.design, design_b.model()
setups = [Setup(block=model.block, run=state.run) for model in models]
design_names = about.names_of_a_and_b()
setup, tokens = state.setup, state.run.tokens
views = Views()


def side_by_side(key: str, caption: str, rows: Sequence[tuple[str, float, float]], exact: bool = False) -> None:
    """Draw a table with a quantity in each row: its name, its value for A and for B, and how much they differ."""
    write = tables.whole if exact else number
    columns = {
        "quantity": Column(_("Quantity")),
        "a": Column("A", write),
        "b": Column("B", write),
        "change": Column(_("B against A"), signed_percent),
    }
    compared = [(name, of_a, of_b, of_b / of_a - 1 if of_a else nan) for name, of_a, of_b in rows]
    tables.table(key, caption, pd.DataFrame(compared, columns=list(columns), dtype=object), columns)


def notes_on_both() -> None:
    notes.device_note()
    for side, model in zip(("A: ", "B: "), models, strict=True):
        notes.stand_in_note(model, side)


@views.add
def sizes() -> None:
    first, second = (by_component(design_b.parts(model)) for model in models)
    in_model = state.display.scope == "model"
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.compare.sizes(design_names, [first, second], in_model), "sizes", 280)
        rows = [
            (_(label), first.get(name, 0), second.get(name, 0))
            for name, label in labels.COMPONENTS.items()
            if name in first | second
        ]
        all_parameters = _("Parameters in the whole model") if in_model else _("Parameters in one block")
        rows += [
            (all_parameters, sum(first.values()), sum(second.values())),
            (_("FLOPs at {tokens:,} tokens", tokens=tokens), design_b.flops(a), design_b.flops(b)),
        ]
        side_by_side("sizes", _("Exact counts"), rows, exact=True)
    with side:
        controls.segments("scope")
        design_b.differences()
        design_b.match_button()


def signals_cost(first: Setup, second: Setup) -> Cost:
    variances = [experiments.dropout_variance.cost(setup) for setup in (first, second)]
    return Cost.largest(*variances, experiments.contrast.cost(first, second.block))


@views.add
def signals() -> None:
    notes_on_both()
    demand = Demand(signals_cost, uses_b=True)
    noise_a, noise_b = (run(experiments.dropout_variance, each, demand=demand).train for each in setups)
    result = run(experiments.contrast, setup, b.block, demand=demand)
    for side, each in zip(("A: ", "B: "), setups, strict=True):
        overflow.stop_if_found(each, runs=state.run.runs, side=side)
    left, right = st.columns(2, gap="medium")
    with left:
        charts.show(plots.compare.overlaid(_("FFN hidden layer"), result.hidden, design_names), "hidden")
        names = [
            _("Share of zeros in the hidden layer"),
            *(f"RMS · {title}" for title in (_("FFN hidden"), _("Attention"), _("FFN output"), _("Output"))),
        ]
        rows = [*zip(names, *result.profiles, strict=True), (_("Variance in train mode"), noise_a, noise_b)]
        side_by_side("signals", _("On the same input") if result.gap else _("Statistics"), rows)
    with right:
        charts.show(plots.compare.overlaid(_("The block's output"), result.output, design_names), "outputs")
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
    notes.provenance(setup)


@views.add
def time() -> None:
    notes_on_both()
    demand = Demand(lambda *both: Cost.largest(*map(experiments.forward_time.cost, both)), uses_b=True)
    first, second = (run(experiments.forward_time, each, demand=demand, measured=True) for each in setups)
    chart, side = st.columns([3, 2], gap="medium")
    with chart:
        charts.show(plots.compare.times([first, second], design_names), "times", 280)
    with side:
        names = (_("Attention"), "FFN", _("Whole block"))
        side_by_side(
            "times",
            _("Milliseconds"),
            [(name, 1000 * x, 1000 * y) for name, x, y in zip(names, first[:3], second[:3], strict=True)],
        )
        measure_again()
    notes.provenance(setup)


@views.add
def variants() -> None:
    notes.stand_in_note()
    chart, side = st.columns([2, 3], gap="medium")
    with side:
        # The counts hold at any size, so they come first, and stay even if the blocks are too large to run.
        blocks = variants_at_budget(a.block)
        counts = frame(
            {"variant": blocks},
            hidden=[block.hidden for block in blocks.values()],
            parameters=[total(block_parts(block)) for block in blocks.values()],
            flops=[block_flops(block, tokens) for block in blocks.values()],
        )
        columns = {
            "variant": Column(_("FFN variant"), names=VARIANT_LABELS),
            "hidden": Column(_("FFN hidden width"), tables.whole),
            "parameters": Column(_("Parameters"), tables.whole),
            "flops": Column(_("FLOPs at {tokens:,} tokens", tokens=tokens), tables.whole),
        }
        subject = about.About(design_names[0], _("One block"))
        tables.table("variants", _("Every variant at A's budget"), counts, columns, subject=subject)
    with chart:
        profiles = run(experiments.variant_profiles, setup)
        overflow.stop_if_found(setup, "mlp_in")
        charts.show(plots.compare.ffn_outputs(profiles), "variants", 420)
    st.markdown(
        _(
            "At one budget the variants cost the same. They differ in what they let through: "
            "ReLU zeroes {relu} of its hidden values and GELU {gelu}. "
            "Which learns better is a question for the Train page.",
            relu=percent(profiles["relu"].zeros),
            gelu=percent(profiles["gelu"].zeros),
        )
    )
    notes.provenance(setup)


design_b.show_controls()
heading(_("How do A and B differ?"))
views.show()
