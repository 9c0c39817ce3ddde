"""The steps, by their names in a link. A question states its own setting; an explanation quotes only measurements."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pyllm_core.text.translation import N_
from pyllm_ui.features import deep_stacks
from pyllm_ui.features.lesson import evidence
from pyllm_ui.features.lesson.evidence import Finding
from pyllm_ui.features.pretrained import examples
from pyllm_ui.state.schema import State, StepName


class Step(NamedTuple):
    """`options` are the configuration that `find` runs, and that opens on `page`."""

    title: str
    minutes: int
    question: str
    choices: tuple[str, ...]
    explanation: str
    find: Callable[[State], Finding]
    page: str
    options: dict[str, Any]
    needs: str | None = None


STEPS: dict[StepName, Step] = {
    "larger": Step(
        N_("FFN or attention"),
        4,
        N_("A block has width 768 and a plain FFN with expansion 4. Which part has more parameters?"),
        (N_("Attention"), N_("They are about equal"), N_("The FFN")),
        N_(
            "The FFN has {ffn:,} and attention {attention:,}. Attention is four d × d matrices; "
            "the FFN is two of d × 4d, which is twice as much."
        ),
        evidence.larger,
        "parameters",
        {"preset": "tutorial-ffn"},
    ),
    "expansion": Step(
        N_("Expansion"),
        3,
        N_("Double the expansion, from 4 to 8. What share of the block's weights is the FFN now?"),
        (N_("Still two thirds"), N_("Four fifths"), N_("Nearly all")),
        N_(
            "It goes from {before:.1%} to {after:.1%}. The FFN doubles while attention stays as it was, so the share "
            "rises ever more slowly."
        ),
        evidence.expansion,
        "parameters",
        {"preset": "tutorial-ffn", "expansion": 8, "view": "expansion"},
    ),
    "model": Step(
        N_("The whole model"),
        3,
        N_("GPT-2 small is twelve such blocks with expansion 4. What share of the whole model is FFN?"),
        (N_("Under half"), N_("Two thirds"), N_("Over four fifths")),
        N_(
            "It is {ffn:.1%}. Two thirds holds for a block, but the token embedding alone takes {embedding:.1%} of "
            "this model. In a larger model the embedding matters less."
        ),
        evidence.whole_model,
        "parameters",
        {"preset": "gpt2", "scope": "model"},
    ),
    "heads": Step(
        N_("More heads"),
        3,
        N_("Go from 4 heads to 8 at the same width. What happens to the block's parameter count?"),
        (N_("Nothing"), N_("It rises by about a third"), N_("It doubles")),
        N_("It stays at {count:,}. Heads only slice the same matrices: twice as many heads are each half as wide."),
        evidence.heads,
        "parameters",
        {"heads": 8},
    ),
    "width": Step(
        N_("SwiGLU's width"),
        4,
        N_("At width 768 a plain FFN has 3,072 hidden units. How many give a SwiGLU FFN the same number of weights?"),
        ("1,536", "2,048", "3,072"),
        N_(
            "{width:,}, for {weights:,} weights. SwiGLU has three matrices and not two, so it takes two thirds of the "
            "width. LLaMA then rounds up, which at width 128 adds {narrow:.0%}."
        ),
        evidence.width,
        "parameters",
        {"n_embed": 768, "heads": 12, "view": "width"},
    ),
    "linear": Step(
        N_("Why an activation"),
        4,
        N_("Take the activation out of the FFN. How much of its output can a single matrix and bias reproduce?"),
        (N_("All of it"), N_("About four fifths"), N_("About half")),
        N_(
            "The best fit leaves {linear:.1%} of the variance: "
            "two matrices in a row are one matrix, however wide the layer between them. With GELU it leaves {gelu:.1%}."
        ),
        evidence.linear,
        "activations",
        {"n_embed": 64, "ffn": "linear", "view": "linearity"},
    ),
    "negative": Step(
        N_("Below zero"),
        3,
        N_("Of ReLU, GELU and SiLU, how many can give a negative output?"),
        ("0", "1", "2", "3"),
        N_(
            "GELU dips to {gelu:.4f} and SiLU to {silu:.4f}, so slightly negative inputs still get a gradient. "
            "ReLU's lowest value is {relu:g}, and it is flat there."
        ),
        evidence.below_zero,
        "activations",
        {"ffn": "silu"},
    ),
    "dead": Step(
        N_("Zeros and dead units"),
        4,
        N_("In a new ReLU FFN about half the hidden values are zero. What share of its neurons is dead?"),
        (N_("None of them"), N_("About a tenth"), N_("About half")),
        N_(
            "{zeros:.1%} of the values are zero, yet {dead:.1%} of the units are dead: "
            "each is silent for some tokens and active for others. Lower the bias by 2, and {later:.0%} die."
        ),
        evidence.dead,
        "activations",
        {"ffn": "relu", "view": "zeros"},
    ),
    "gate": Step(
        N_("The gate"),
        3,
        N_("SwiGLU multiplies each value by its gate, SiLU(g). What can that factor be?"),
        (N_("Only from 0 to 1"), N_("Anything from 0 upwards"), N_("Slightly negative, or above 1 too")),
        N_(
            "For g from -4 to 4 it runs from {low:.4f} to {high:.2f}. "
            "So the gate can block a value, amplify it, or flip its sign. "
            "Only GLU's sigmoid is a gate in the everyday sense."
        ),
        evidence.gate,
        "activations",
        {"view": "gate"},
    ),
    "branches": Step(
        N_("What a block adds"),
        3,
        N_("A token passes through a new block. What is the cosine between its input and its output?"),
        (N_("Near 0"), N_("Near 0.5"), N_("Near 1")),
        N_(
            "It is {cosine:.3f}. Both branches produce small values, which the block adds to the token. "
            "It edits the stream and does not replace it."
        ),
        evidence.branches,
        "block",
        {"view": "branches"},
    ),
    "mixing": Step(
        N_("Mixing tokens"),
        4,
        N_(
            "Replace the token at position 10 of 32, counting from 0. "
            "How many positions of a causal block's output change?"
        ),
        ("1", "22", "32"),
        N_(
            "{block} change, and {earlier} of them lie before it. Through the FFN alone {ffn} changes: "
            "it treats each token on its own. Only attention mixes tokens."
        ),
        evidence.mixing,
        "block",
        {"view": "perturb", "token": 10},
    ),
    "norms": Step(
        N_("LayerNorm or RMSNorm"),
        3,
        N_("Normalise [1, 2, 3, 4]. Which norm gives numbers with mean 0?"),
        ("LayerNorm", "RMSNorm", N_("Both")),
        N_(
            "LayerNorm subtracts the mean and gives [{layernorm}]. RMSNorm only rescales, and gives [{rmsnorm}]. "
            "Neither mixes tokens."
        ),
        evidence.norms,
        "compare",
        {"b": (("norm", "layernorm"),), "view": "signals"},
    ),
    "dropout": Step(
        N_("Dropout's mean and variance"),
        4,
        N_("Dropout zeroes a tenth of the values in training. Over many runs, what is the mean of a value x?"),
        ("0.9 x", "x", "1.1 x"),
        N_(
            "It measures {mean:.3f} x, because survivors are scaled by 1 / (1 − p). "
            "The price is a variance of {variance:.3f} x². At test time dropout is off, and the variance is {eval:g}."
        ),
        evidence.dropout,
        "dropout",
        {"view": "theory"},
    ),
    "place": Step(
        N_("Dropout's place"),
        3,
        N_("Put the same dropout at one site of the block at a time. Is the noise in the output the same each time?"),
        (N_("It is the same"), N_("It differs")),
        N_(
            "The noisiest site gives {ratio:.1f} times the variance of the quietest, since noise grows with the values "
            "dropped. And two dropouts of 0.1 in a row, a common slip, zero {zeroed:.0%}."
        ),
        evidence.place,
        "dropout",
        {"view": "theory", "site": "ffn_hidden", "drop_ffn_hidden": True},
    ),
    "context": Step(
        N_("FLOPs and context"),
        3,
        N_("LLaMA-7B's architecture reads 32,768 tokens. What takes the most FLOPs?"),
        (N_("The FFN"), N_("Attention's matrices"), N_("Scores and mixing")),
        N_(
            "Scores and mixing take {long:.0%}, against {short:.0%} at 1,024 tokens. "
            "They grow with the square of the context, and all else only in step with it."
        ),
        evidence.context,
        "sizing",
        {"preset": "llama-7b", "view": "flops", "context": 32_768},
    ),
    "memory": Step(
        N_("Training memory"),
        4,
        N_("Does training LLaMA-7B with AdamW fit on one 80 GiB card?"),
        (N_("It fits"), N_("It does not fit")),
        N_(
            "Inference takes {serving:.0f} GiB, but training about {training:.0f} GiB. "
            "Weights, gradients and AdamW's state come to {state:.0f} GiB before a single activation: "
            "{each:.0f} bytes a parameter."
        ),
        evidence.memory,
        "sizing",
        {"preset": "llama-7b", "view": "memory"},
    ),
    "kv": Step(
        N_("Fewer KV heads"),
        3,
        N_("Cut LLaMA-7B's KV heads from 32 to 8. What happens to the KV cache of 32,768 tokens?"),
        (N_("Nothing"), N_("It halves"), N_("It falls to a quarter")),
        N_(
            "It falls from {before:g} GiB to {after:g} GiB, while the parameters fall by only {saved:.0%}. "
            "Grouped KV heads are chiefly a saving on the cache."
        ),
        evidence.kv_heads,
        "sizing",
        {"preset": "llama-7b", "view": "memory", "context": 32_768, "kv_heads": 8, "card": 24},
    ),
    "residual": Step(
        N_("Residual connections"),
        4,
        N_(
            "Stack 16 new blocks with no norms and no residual connections. The input has RMS 1. "
            "What is the output's RMS?"
        ),
        (N_("About 1"), N_("About a tenth"), N_("Less than a billionth")),
        N_(
            "It has {cut:.1e}, and the first block's gradient is {gradient:.1e}: each block shrinks the signal again. "
            "Residual connections give it a path round every branch, and it ends at {kept:.2f}."
        ),
        evidence.residual,
        "depth",
        deep_stacks.VANISHING,
    ),
    "placement": Step(
        N_("Pre-norm or post-norm"),
        4,
        N_("Stack 16 blocks with Xavier weights. Under which placement does the last block get the larger gradient?"),
        (N_("Pre-norm"), N_("Post-norm")),
        N_(
            "Post-norm gives {post:.2f} and pre-norm {pre:.2f}. "
            "Under pre-norm the stream grows to RMS {rms:.1f}, so each late block matters less. Xiong et al. "
            "(2020) link post-norm's large gradients to its need for warm-up."
        ),
        evidence.placement,
        "depth",
        deep_stacks.PLACEMENT,
    ),
    "race": Step(
        N_("Does SwiGLU learn better"),
        5,
        N_(
            "Train tiny GELU and SwiGLU models of the same size, on three seeds. "
            "Which ends with the lower held-out loss?"
        ),
        ("GELU", "SwiGLU", N_("Too close to call")),
        N_(
            "{verdict} The dots show how much the seed alone matters. A toy race is evidence about toys: "
            "Shazeer's table, on the Train page, is the result at scale."
        ),
        evidence.race,
        "train",
        {"variants": {"gelu", "swiglu"}},
        N_("This step trains six small models. You can skip it."),
    ),
    "neuron": Step(
        N_("A trained neuron"),
        4,
        N_(
            "GPT-2 reads “The bridge was planned in 1995 and opened in”. "
            "Neuron 734 of layer 11 fires on the last word. Which tokens does it promote?"
        ),
        (N_("Places"), N_("Years"), N_("No pattern that a person can see")),
        N_(
            "Its activity there is {activity:.1f}, and {years} of its top {count} tokens are years. "
            "A trained neuron detects a context and writes a prediction into the stream. Few are as tidy as this one."
        ),
        evidence.neuron,
        "pretrained",
        examples.YEAR,
        N_("This step needs GPT-2, which the server downloads once. You can skip it."),
    ),
}
