"""The offer to run a view that is too large on smaller settings."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from pyllm_core.spec import BlockConfig, Cost, Setup
from pyllm_core.spec.costs import scale_down_together
from pyllm_core.text.translation import _
from pyllm_ui.state import following, link, session
from pyllm_ui.state.schema import B, b_options
from pyllm_ui.widgets import binding


class Demand(NamedTuple):
    """The cost of a view's largest job, as a function of the visitor's setup and, if it `uses_b`, of B's."""

    cost: Callable[..., Cost]
    uses_b: bool = False


def _smaller_settings(demand: Demand, limit: Cost) -> dict[str, Any] | None:
    options = session.visit().options
    setups = [Setup.pick(options)]
    if demand.uses_b:
        setups.append(Setup(block=BlockConfig.pick(b_options(options)), run=setups[0].run))
    smaller = scale_down_together(setups, demand.cost, limit)
    if smaller is None:
        return None
    changes = {key: value for key, value in smaller[0].options().items() if value != options[key]}
    if demand.uses_b:
        # B takes over A's changes wherever it has no setting of its own.
        inherited = b_options(following.changed(options, changes)[0])
        changes |= {B + key: value for key, value in smaller[1].block.options().items() if value != inherited[key]}
    return changes


def offer_smaller(demand: Demand, limit: Cost) -> None:
    if changes := _smaller_settings(demand, limit):
        listed = _(", ").join(f"{binding.label(key)} = {link.as_text(value)}" for key, value in changes.items())
        st.button(
            _("Run it scaled down: {changes}", changes=listed),
            key="scale_down",
            type="primary",
            wrap=True,
            on_click=partial(session.update, **changes),
        )
