"""The controls that every page has: three always at hand, and the rest folded away in the sidebar."""

from collections.abc import Callable
from functools import partial
from typing import get_args

import streamlit as st

from pyllm_core.experiments import choose_device
from pyllm_core.experiments.devices import unusable_devices
from pyllm_core.experiments.subject import LayerSetup
from pyllm_core.spec import ModelConfig
from pyllm_core.spec.importing import MainSize
from pyllm_core.spec.repair import divisors, head_choices
from pyllm_ui import controls, gallery, labels, link, navigation, session
from pyllm_ui.following import FFN_WIDTHS, in_proportion
from pyllm_ui.language import N_, _


def heads_control(side: str = "") -> None:
    heads = head_choices(session.value(f"{side}n_embed"), session.value(f"{side}rope"))
    if session.value(f"{side}head_size"):
        heads = sorted({*range(1, 129), session.value(f"{side}heads")})
    controls.select(f"{side}heads", heads)


def main_controls() -> None:
    if {"n_embed", "heads", "ffn"} <= session.state().look.hide:
        return
    with st.container(key="main_controls", horizontal=True, wrap=False):
        if session.shows("n_embed"):
            controls.fitting("n_embed")
        if session.shows("heads"):
            heads_control()
        if session.shows("ffn"):
            controls.select("ffn")


def _each(*keys: str, twin: bool = False) -> None:
    for key in keys:
        controls.fitting(key, twin=twin)


def _ffn() -> None:
    _each("expansion")
    ffn = session.state().stack.block.ffn
    controls.fitting("multiple_of", disabled=not ffn.gated or ffn.hidden is not None)
    _each("hidden", "ffn_bias")


def _experts() -> None:
    _each("experts")
    if session.value("experts"):
        _each("top_k", "top_k_norm", "shared_hidden")


def _attention() -> None:
    block = session.state().stack.block
    can_rotate = (block.attention.head_size or block.n_embed) % 2 == 0
    controls.select("kv_heads", [link.AUTO, *divisors(block.attention.heads)])
    _each("head_size", "window", "qk_norm", "causal", "qkv_bias", "out_bias")
    if can_rotate:
        controls.toggle("rope")
    else:
        st.caption(_("RoPE needs an even head size."))
    if block.attention.rope:
        _each("rope_base", "rope_stretch")


def _model() -> None:
    _each("layers", "vocab", "positions", "tied", twin=True)
    _each("head_bias", "embed_size")
    _each(
        *["dense_layers", "dense_hidden"] * bool(session.value("experts")),
        *["full_layers"] * bool(session.value("window")),
    )


def _traits() -> None:
    _each("wiring", "sinks", "kv_rank", *["q_rank", "rope_size", "value_size"] * bool(session.value("kv_rank")))
    _each(*["router_bias", "shared_gate"] * bool(session.value("experts")), "quirks")


_GROUPS: dict[str, tuple[str, Callable[[], None]]] = {
    "ffn": ("FFN", _ffn),
    "experts": (N_("Mixture of experts"), _experts),
    "attention": (N_("Attention"), _attention),
    "norm": (N_("Norm and residual"), partial(_each, "norm", "norm_place", "norm_eps", "residual")),
    "weights": (N_("Weights"), partial(_each, "init", "init_scale", "seed")),
    "input": (N_("Input and device"), partial(_each, "batch", "tokens", "dtype", "device")),
    "model": (N_("Whole model"), _model),
    "traits": (N_("Counted, but not run"), _traits),
}


def sidebar(block: bool) -> None:
    if not session.shows("settings"):
        return
    with st.sidebar:
        st.header(_("More settings"), anchor=False)
        if not block:
            _each(*["seed"] * (session.value("weights") != "trained" or navigation.current() == "train"), "device")
            return
        gallery.preset_control()
        for name, (title, draw) in _GROUPS.items():
            group = st.expander(_(title), key=f"group_{name}", on_change="rerun")
            if group.open:
                with group:
                    draw()
        gallery.reset_button()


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
    if sentence := stand_in_sentence(model or session.state().stack):
        st.info(side + sentence, icon=":material/construction:")


def assumed_sizes_note() -> None:
    """Name the sizes that an imported file did not state, for as long as they keep their assumed values."""
    options, start = session.visit().options, session.start()
    keys = [key for key in get_args(MainSize) if key in options["assumed"] and options[key] == start[key]]
    if not (keys and options["imported"]):
        return
    block = session.state().stack.block
    in_use = options | {"hidden": block.hidden, "kv_heads": block.attention.shape(block.n_embed)[1]}
    note = _(
        "The config.json does not state these sizes under the keys that its model type uses, so the type's defaults "
        "were assumed: {sizes}. Check them, since every count depends on them.",
        sizes=_(", ").join(f"{_(labels.OPTIONS[key])} = {in_use[key]:,}" for key in keys),
    )
    st.warning(note, icon=":material/help:")


def fixed_sizes_note() -> None:
    """After a change of width, name the sizes that did not follow it."""
    options, start = session.visit().options, session.start()
    if options["n_embed"] == start["n_embed"]:
        return
    following = {key: in_proportion(start, key, options["n_embed"]) for key in FFN_WIDTHS if options[key]}
    fixed = {key: width for key, width in following.items() if width != options[key] and (width or key == "hidden")}
    if options["head_size"] and options["heads"] * options["head_size"] != options["n_embed"]:
        fixed["head_size"] = None
    if not fixed:
        return
    sizes = _(", ").join(f"{_(labels.OPTIONS[key])} = {options[key]:,}" for key in fixed)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(_("These sizes are fixed, and do not follow the width: {sizes}.", sizes=sizes), width="content")
        if session.shows("options"):
            release = partial(session.update, **fixed)
            st.button(_("Let them follow"), key="follow_width", size="small", on_click=release)


def provenance() -> None:
    setup = session.visit().setup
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
