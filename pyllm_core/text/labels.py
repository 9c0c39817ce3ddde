"""What the parts of a block and of a model are called on screen."""

from pyllm_core.text.translation import N_

SITES = {
    "attn_weights": N_("Attention weights"),
    "attn_branch": N_("Attention branch"),
    "ffn_hidden": N_("FFN hidden layer"),
    "ffn_output": N_("FFN's own output"),
    "ffn_branch": N_("FFN branch"),
}

TRAITS = {
    "usual": N_("the usual two norms"),
    "parallel": N_("attention and FFN in parallel"),
    "one_norm": N_("parallel branches after one norm"),
    "sandwich": N_("norms before and after each branch"),
    "output_norm": N_("norms on the branches' outputs"),
    "sinks": N_("attention sinks"),
    "latent": N_("latent attention"),
    "router_bias": N_("a bias on the router"),
    "shared_gate": N_("a gate on the shared expert"),
    "activation": N_("its exact activation"),
    "rope_scaling": N_("rescaled RoPE"),
    "partial_rope": N_("RoPE on part of each head"),
    "paired_rope": N_("RoPE on adjacent features"),
    "score_scale": N_("its own scale of attention scores"),
    "softcap": N_("capped attention scores"),
    "clamp": N_("a clamped gate"),
    "sigmoid_router": N_("a sigmoid router over groups"),
}

TERMS = {
    "attention": (N_("Attention's matrices"), "attention"),
    "scores": (N_("Scores and mixing"), "position_embedding"),
    "ffn": ("FFN", "ffn"),
    "lm_head": (N_("Output head"), "lm_head"),
    "weights": (N_("Weights"), "stream"),
    "kv_cache": (N_("KV cache"), "attention"),
    "kv_window": (N_("KV cache in the window"), "position_embedding"),
    "gradients": (N_("Gradients"), "norms"),
    "adamw": (N_("AdamW state"), "token_embedding"),
    "activations": (N_("Activations (estimate)"), "ffn"),
    "attention_maps": (N_("Attention maps (estimate)"), "dropout"),
    "logits": (N_("Logits (estimate)"), "lm_head"),
}
"""Each term of the FLOPs and the memory, and the component whose colour it takes."""

COMPONENTS = {
    "token_embedding": N_("Token embedding"),
    "position_embedding": N_("Position embedding"),
    "attention": N_("Attention"),
    "ffn": "FFN",
    "norms": N_("Norms"),
    "lm_head": N_("Output head"),
}

STAGES = {
    "resid_pre": (N_("Input"), "stream"),
    "attn_in": (N_("Norm 1"), "norms"),
    "attn_out": (N_("Attention"), "attention"),
    "resid_mid": (N_("After attention"), "stream"),
    "mlp_in": (N_("Norm 2"), "norms"),
    "mlp_hidden": (N_("FFN hidden"), "ffn"),
    "mlp_out": (N_("FFN output"), "ffn"),
    "resid_post": (N_("Output"), "stream"),
}
"""Each traced tensor's label, and the component whose colour it takes."""

TENSORS = {name: label for name, (label, _component) in STAGES.items()} | {
    "attn_weights": SITES["attn_weights"],
    "mlp_router": N_("Router"),
}
"""The label of each tensor that a page may name: the stages, and two that lie inside them."""

HALVES = {"attention": N_("Attention"), "ffn": "FFN", "block": N_("Whole block")}
