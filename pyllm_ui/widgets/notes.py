"""Notes that say where a page's numbers come from."""

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.experiments.infrastructure.devices import unusable_devices
from pyllm_core.experiments.infrastructure.subject import LayerSetup
from pyllm_core.spec import ModelConfig, Setup
from pyllm_core.text import labels
from pyllm_core.text.translation import _
from pyllm_ui.state import session


def device_note() -> None:
    """Say so if the page's numbers come from the CPU although a GPU was expected."""
    run = session.state().run
    device = choose_device(run)
    if run.device not in ("auto", device):
        note = _(
            "This link asks for {asked}, which cannot run it on this server, so it runs on the CPU.",
            asked=run.device.upper(),
        )
        st.info(note)
    elif run.device == "auto" and device == "cpu" and (unusable := unusable_devices()):
        note = _(
            "This server's {gpu} device failed its test at start-up, so everything runs on the CPU. "
            "The server's log has the reason.",
            gpu=next(iter(unusable)).upper(),
        )
        st.caption(note)


def stand_in_sentence(model: ModelConfig) -> str | None:
    """Name what the model's real block has and ours cannot run."""
    if not model.not_run:
        return None
    return _(
        "What runs here is a stand-in, not this model's own block. It has the same sizes but lacks: {traits}. "
        "The counts do include them.",
        traits=_(", ").join(_(labels.TRAITS[name]) for name in model.not_run),
    )


def stand_in_note(model: ModelConfig | None = None, side: str = "") -> None:
    if sentence := stand_in_sentence(model or session.state().design):
        st.info(side + sentence, icon=":material/construction:")


def provenance(setup: Setup) -> None:
    """Name the device, the weights and the input that the page ran."""
    run = setup.run
    if isinstance(setup, LayerSetup):
        note = _(
            "Ran on {device} in float32, with the trained weights of layer {layer} and its real input of {tokens:,} "
            "tokens. Any further tokens are sampled from a longer text.",
            device=choose_device(run).upper(),
            layer=setup.layer,
            tokens=run.tokens,
        )
        st.caption(note)
        return
    st.caption(
        _(
            "Ran on {device} in {dtype}, with random weights from seed {seed} "
            "and a standard normal input of {batch} × {tokens} tokens.",
            device=choose_device(run).upper(),
            dtype=run.dtype,
            seed=run.seed,
            batch=run.batch,
            tokens=run.tokens,
        )
    )
