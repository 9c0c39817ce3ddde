"""The stated speed baseline: the four core views written the way a Streamlit tutorial would.

It uses plotly.express, st.cache_data on each computation, real modules for counting, and a
Python loop over dropout runs, and it reads the product's link keys. The benchmarks serve it with
the product's own server settings: no file watcher, and no garbage collection after each run.
"""

from collections.abc import Callable

import pandas as pd
import plotly.express as px
import streamlit as st
import torch
from torch import nn
from torch.nn import functional as F

ACTIVATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {"relu": F.relu, "gelu": F.gelu, "swiglu": F.silu}
Setup = tuple[int, int, str, float, int, int, int]


class Block(nn.Module):
    def __init__(self, n_embed: int, heads: int, ffn: str, dropout: float) -> None:
        super().__init__()
        gated = ffn == "swiglu"
        hidden = -(-(8 * n_embed // 3) // 256) * 256 if gated else 4 * n_embed
        self.heads, self.act, self.drop = heads, ACTIVATIONS[ffn], nn.Dropout(dropout)
        self.norm1, self.norm2 = nn.RMSNorm(n_embed), nn.RMSNorm(n_embed)
        self.qkv = nn.Linear(n_embed, 3 * n_embed, bias=False)
        self.out = nn.Linear(n_embed, n_embed, bias=False)
        self.up = nn.Linear(n_embed, hidden, bias=not gated)
        self.gate = nn.Linear(n_embed, hidden, bias=False) if gated else None
        self.down = nn.Linear(hidden, n_embed, bias=not gated)

    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        parts = self.qkv(self.norm1(x)).chunk(3, -1)
        q, k, v = (t.unflatten(-1, (self.heads, -1)).transpose(1, 2) for t in parts)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        attn = self.out(mixed.transpose(1, 2).flatten(2))
        mid = x + self.drop(attn)
        h = self.norm2(mid)
        hidden = self.act(self.gate(h)) * self.up(h) if self.gate else self.act(self.up(h))
        ffn = self.down(hidden)
        return {"in": x, "attn": attn, "hidden": hidden, "ffn": ffn, "out": mid + self.drop(ffn)}


def build(setup: Setup) -> tuple[Block, torch.Tensor]:
    n_embed, heads, ffn, dropout, seed, batch, tokens = setup
    torch.manual_seed(seed)
    return Block(n_embed, heads, ffn, dropout), torch.randn(batch, tokens, n_embed)


@st.cache_data
def counts(setup: Setup) -> pd.DataFrame:
    named = build(setup)[0].named_parameters()
    return pd.DataFrame([(name, p.numel()) for name, p in named], columns=["part", "count"])


@st.cache_data
def trace(setup: Setup) -> dict[str, torch.Tensor]:
    block, x = build(setup)
    with torch.no_grad():
        return block.eval().forward(x)


@st.cache_data
def variance(setup: Setup, runs: int) -> torch.Tensor:
    block, x = build(setup)
    with torch.no_grad():
        return torch.stack([block(x)["out"] for _ in range(runs)]).var(0)


def parameters() -> None:
    table = counts(SETUP)
    st.plotly_chart(px.pie(table, names="part", values="count"))
    st.plotly_chart(px.bar(table, x="part", y="count"))
    st.dataframe(table)


def activations() -> None:
    x = torch.linspace(-4, 4, 201, requires_grad=True)
    values = {name: act(x) for name, act in ACTIVATIONS.items()}
    slopes = {name: torch.autograd.grad(y.sum(), x)[0] for name, y in values.items()}
    for curves in (values, slopes):
        columns = {name: y.detach().numpy() for name, y in curves.items()}
        st.plotly_chart(px.line(pd.DataFrame(columns, index=x.detach().numpy())))
    st.plotly_chart(px.histogram(trace(SETUP)["hidden"].flatten().numpy()))


def block() -> None:
    stages = trace(SETUP)
    table = pd.DataFrame({n: {"mean": t.mean().item(), "std": t.std().item()} for n, t in stages.items()}).T
    st.dataframe(table)
    st.plotly_chart(px.bar(table, y="std"))
    st.plotly_chart(px.histogram(stages["out"].flatten().numpy()))
    st.plotly_chart(px.imshow(stages["out"][0].numpy()))


def dropout() -> None:
    spread = variance(SETUP, int(st.query_params.get("runs", 50)))
    st.metric("Mean variance", f"{spread.mean():.5f}")
    st.plotly_chart(px.histogram(spread.flatten().numpy()))
    st.plotly_chart(px.imshow(spread[0].numpy()))


link = st.query_params
SETUP: Setup = (
    st.sidebar.number_input("n_embed", 8, 8192, int(link.get("n_embed", 256))),
    st.sidebar.number_input("heads", 1, 128, int(link.get("heads", 4))),
    st.sidebar.selectbox("ffn", ACTIVATIONS, list(ACTIVATIONS).index(link.get("ffn", "swiglu"))),
    st.sidebar.slider("dropout", 0.0, 0.9, float(link.get("dropout", 0.1))),
    st.sidebar.number_input("seed", 0, None, int(link.get("seed", 0))),
    st.sidebar.number_input("batch", 1, 64, int(link.get("batch", 2))),
    st.sidebar.number_input("tokens", 1, 2048, int(link.get("tokens", 32))),
)
views = [st.Page(view) for view in (parameters, activations, block, dropout)]
st.navigation([st.Page(lambda: None, title="home", default=True), *views]).run()
