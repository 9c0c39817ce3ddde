"""The controls that every page has: three always at hand, and the rest folded away in the sidebar."""

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.spec.repair import divisors, head_choices
from pyllm_ui import controls, gallery, link, session
from pyllm_ui.language import N_, _


def main_controls() -> None:
    block = session.state().stack.block
    heads = head_choices(block.n_embed, block.attention.rope)
    if block.attention.head_size:
        heads = sorted({*range(1, 129), block.attention.heads})
    if {"n_embed", "heads", "ffn"} <= session.state().look.hide:
        return
    with st.container(key="main_controls", horizontal=True, wrap=False):
        if session.shows("n_embed"):
            controls.number("n_embed", step=64)
        if session.shows("heads"):
            controls.select("heads", heads)
        if session.shows("ffn"):
            controls.select("ffn")


def _ffn() -> None:
    controls.number("expansion", step=0.5)
    controls.number("multiple_of", step=64, disabled=not session.state().stack.block.ffn.gated)
    controls.number("hidden", step=64)
    controls.select("ffn_bias", [link.AUTO, True, False])


def _attention() -> None:
    block = session.state().stack.block
    can_rotate = (block.attention.head_size or block.n_embed) % 2 == 0
    controls.select("kv_heads", [link.AUTO, *divisors(block.attention.heads)])
    controls.number("head_size", step=16)
    for key in ("causal", "qkv_bias", "out_bias"):
        controls.toggle(key)
    if can_rotate:
        controls.toggle("rope")
    else:
        st.caption(_("RoPE needs an even head size."))
    if block.attention.rope:
        controls.number("rope_base", step=10_000)


def _norm() -> None:
    controls.select("norm")
    controls.select("norm_place")
    controls.number("norm_eps", step=1e-6)
    controls.toggle("residual")


def _weights() -> None:
    controls.select("init")
    controls.number("init_scale", step=0.5)
    controls.number("seed")


def _input() -> None:
    controls.number("batch")
    controls.number("tokens", step=8)
    controls.select("dtype")
    controls.select("device")


_GROUPS = {
    "FFN": _ffn,
    N_("Attention"): _attention,
    N_("Norm and residual"): _norm,
    N_("Weights"): _weights,
    N_("Input and device"): _input,
}


def sidebar() -> None:
    if not session.shows("settings"):
        return
    with st.sidebar:
        st.header(_("More settings"), anchor=False)
        gallery.preset_control()
        for title, draw in _GROUPS.items():
            group = st.expander(_(title), key=f"group{draw.__name__}", on_change="rerun")
            if group.open:
                with group:
                    draw()
        gallery.reset_button()


def device_note() -> None:
    """Say where the page's numbers come from."""
    run = session.state().run
    device = choose_device(run)
    if run.device not in ("auto", device):
        st.info(
            _(
                "This link asks for {asked}, which cannot run it on this server, so it runs on the CPU.",
                asked=run.device.upper(),
            )
        )


def provenance() -> None:
    run = session.state().run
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
