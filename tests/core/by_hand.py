"""A tiny block and a tiny model worked out by hand, and ways to read a chart, for the tests of charts and results."""

from functools import cache
from itertools import cycle
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional as F

from pyllm_core.experiments import prepare, timing
from pyllm_core.experiments.depth import layer_of
from pyllm_core.nn import LanguageModel
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import ModelConfig, Setup
from pyllm_core.training.results import ContenderResult

SIZES = {"n_embed": 8, "heads": 2, "hidden": 12}
IDS = [3, 1, 4, 1, 5]
ACTIVATIONS = {"swiglu": F.silu, "gelu": F.gelu, "relu": F.relu}
STAGES = {
    "Input": "resid_pre",
    "Norm 1": "attn_in",
    "Attention": "attn_out",
    "After attention": "resid_mid",
    "Norm 2": "mlp_in",
    "FFN hidden": "mlp_hidden",
    "FFN output": "mlp_out",
    "Output": "resid_post",
}


def tiny(**options):
    return Setup.of(**SIZES | {"batch": 2, "tokens": 5, "runs": 20, "device": "cpu"} | options)


def close(actual, expected, rtol=1e-4, atol=1e-6):
    actual, expected = (each.detach().numpy() if torch.is_tensor(each) else each for each in (actual, expected))
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)


def rms(x, dim=None):
    return x.detach().square().mean(dim).sqrt()


def norm(x):
    """RMSNorm at init, when its gains are all 1."""
    return x / (x.square().mean(-1, keepdim=True) + 1e-6).sqrt()


def ffn_by_hand(ffn, x, bias=0.0):
    gated = ffn.gate is not None
    first = ffn.gate if gated else ffn.up
    pre = F.linear(x, first.weight, first.bias) + bias
    act = ACTIVATIONS[ffn.config.variant](pre)
    value = F.linear(x, ffn.up.weight, ffn.up.bias) if gated else 1
    out = F.linear(act * value, ffn.down.weight, ffn.down.bias)
    return {"mlp_pre": pre, "mlp_act": act, "mlp_value": value, "mlp_hidden": act * value, "mlp_out": out}


def attention_by_hand(attn, x):
    q, k, v = ((x @ layer.weight.T).unflatten(-1, (2, -1)).transpose(-2, -3) for layer in (attn.q, attn.k, attn.v))
    future = torch.ones(x.size(-2), x.size(-2), dtype=torch.bool).triu(1)
    weights = (q @ k.mT / q.size(-1) ** 0.5).masked_fill(future, -torch.inf).softmax(-1)
    return weights, (weights @ v).transpose(-2, -3).flatten(-2) @ attn.out.weight.T


def block_by_hand(block, x, bias=0.0, attention_factor=1, ffn_factor=1):
    """Every tensor of a causal pre-norm block. Each branch is multiplied by its factor, which may be a dropout mask."""
    weights, attended = attention_by_hand(block.attn, norm(x))
    mid = x + attended * attention_factor
    ffn = ffn_by_hand(block.ffn, norm(mid), bias)
    return SimpleNamespace(
        resid_pre=x,
        attn_in=norm(x),
        attn_weights=weights,
        attn_out=attended,
        resid_mid=mid,
        mlp_in=norm(mid),
        **ffn,
        resid_post=mid + ffn["mlp_out"] * ffn_factor,
    )


@torch.no_grad()
def forward(setup, x=None, **changes):
    """Work out the setup's block on its own input, or on `x`."""
    subject = prepare(setup)
    return block_by_hand(subject.block, subject.x if x is None else x, **changes)


def sampled(setup, tokens):
    """The fresh inputs that an experiment samples: whole batches, and at least so many tokens."""
    batches = int(np.ceil(tokens / (setup.run.batch * setup.run.tokens)))
    return prepare(setup).draw(batches * setup.run.batch)


def dropout_factors(setup, site, runs, p):
    """What dropout multiplies a branch by, in each run: 0, or 1 / (1 - p)."""
    shape = (setup.run.batch, setup.run.tokens, setup.block.n_embed)
    return Stream(setup.run.seed, f"dropout.{site}").keep(runs, shape, p) / (1 - p)


def train_runs(setup, runs, p):
    """The block's output in each run, with dropout on both branches."""
    attention, ffn = (dropout_factors(setup, site, runs, p) for site in ("attn_branch", "ffn_branch"))
    return forward(setup, attention_factor=attention, ffn_factor=ffn).resid_post


def stack_by_hand(setup, depth):
    """The sizes along a stack, whose loss is the cross-entropy of a random head against random labels."""
    blocks, x = [layer_of(setup, layer) for layer in range(depth)], prepare(setup).x
    stream, branches = [rms(x)], []
    for block in blocks:
        seen = block_by_hand(block, x)
        stream.append(rms(seen.resid_post))
        branches.append(rms(seen.resid_post - x))
        x = seen.resid_post
    logits = norm(x.flatten(0, 1)) @ Stream(setup.run.seed, "head").normal((256, x.size(-1)), x.size(-1) ** -0.5).T
    F.cross_entropy(logits, Stream(setup.run.seed, "labels").integers(len(logits), 256)).backward()
    gradient = [torch.cat([w.grad.flatten() for w in block.parameters() if w.ndim == 2]).norm() for block in blocks]
    return {"stream": stream, "branches": branches, "gradient": gradient}


def timed(attention, ffn):
    """Time a block by a clock that only its attention and its FFN move, by the given seconds in turn."""
    subject, spent = prepare(tiny()), []
    for half, seconds in ((subject.block.attn, cycle(attention)), (subject.block.ffn, cycle(ffn))):
        half.register_forward_hook(lambda *_, seconds=seconds: spent.append(next(seconds)))
    with patch.multiple(timing, prepare=lambda _setup: subject, perf_counter=lambda: sum(spent)):
        return timing.forward_time(tiny())


@cache
def model(seed=0):
    config = ModelConfig.of(**SIZES, layers=3, vocab=20, positions=6, tied=False)
    return LanguageModel(config, seed=seed).requires_grad_(False)


def layers_by_hand(model, without_ffn=None):
    """Every tensor of each layer, as the model reads IDS."""
    x, layers = model.token_embedding.weight[IDS] + model.position_embedding.weight[: len(IDS)], []
    for index, block in enumerate(model.blocks):
        layers.append(block_by_hand(block, x, ffn_factor=0 if index == without_ffn else 1))
        x = layers[-1].resid_post
    return layers


def chances(model, stream):
    """The probability of each next token, read off the stream at the last position."""
    return (norm(stream[-1]) @ model.lm_head.weight.T).softmax(-1)


def contender(held_out, diverged=(None, None, None)):
    """A race's contender with the given held-out losses: a row for each of the steps 0, 10, 20 and a column a seed."""
    losses = np.array(held_out, np.float32)
    curves = {"train": losses - 1, "held_out": losses, "silent": losses / 10, "dead": losses / 100}
    return ContenderResult(ModelConfig(), (0, 10, 20), curves, diverged, 0.0, "", np.empty(0))


def named(chart, *names):
    """The chart's series, which must have exactly these names, in this order."""
    assert [series["name"] for series in chart["data"]] == list(names)
    return chart["data"]


def has_bars(chart, expected):
    """Check a chart's horizontal bars against a dict of their labels and lengths."""
    (bars,) = chart["data"]
    assert list(bars["y"]) == list(expected)
    close(bars["x"], [float(length) for length in expected.values()])


def has_histograms(chart, expected):
    """Check overlaid histograms against a dict of their names and values. They share 60 bins."""
    everything = np.concatenate([values.flatten() for values in expected.values()])
    edges = np.linspace(everything.min(), everything.max(), 61)
    for series, values in zip(named(chart, *expected), expected.values(), strict=True):
        close(series["x"], edges, atol=1e-5)
        close(series["y"][:-1], np.histogram(values, edges)[0] / values.numel())


def axis_titles(chart):
    return tuple(chart["layout"][name]["title"]["text"] for name in ("xaxis", "yaxis"))
