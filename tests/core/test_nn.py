import copy
import math
import pickle
from typing import get_type_hints

import pytest
import torch
from hypothesis import given

from pyllm_core.nn import (
    FeedForward,
    FeedForwardSwiGLU,
    MixtureOfExperts,
    MultiHeadAttention,
    Probe,
    RMSNorm,
    TransformerBlock,
    create_causal_mask,
)
from pyllm_core.nn.runtime.options import BlockOptions
from pyllm_core.nn.runtime.streams import Stream
from pyllm_core.spec import SITES, VARIANTS, BlockConfig
from pyllm_core.spec.base import Config
from tests.strategies import blocks

X = Stream(0, "test").normal((2, 8, 32))

BY_DEFINITION = {
    "relu": lambda x: x * (x > 0),
    "gelu": lambda x: x * (1 + torch.erf(x / math.sqrt(2))) / 2,
    "gelu_tanh": lambda x: x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    "silu": lambda x: x / (1 + torch.exp(-x)),
    "relu2": lambda x: x * x * (x > 0),
    "leaky_relu": lambda x: torch.maximum(x, x / 100),
    "mish": lambda x: x * torch.tanh(torch.log(1 + torch.exp(x))),
    "linear": lambda x: x,
}
GATES = {"glu": lambda x: 1 / (1 + torch.exp(-x))} | {
    gated: BY_DEFINITION[plain]
    for gated, plain in [("bilinear", "linear"), ("reglu", "relu"), ("geglu", "gelu"), ("swiglu", "silu")]
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_follows_its_definition(name):
    ffn, x = FeedForward(32, ffn=name, dtype=torch.float64).eval(), X.double()
    hidden = GATES[name](ffn.gate(x)) * ffn.up(x) if name in GATES else BY_DEFINITION[name](ffn.up(x))
    torch.testing.assert_close(ffn(x), ffn.down(hidden))


def test_textbook_constructors():
    def size(module):
        return sum(p.numel() for p in module.parameters())

    assert [size(FeedForward(768)), size(FeedForwardSwiGLU(256)), size(MultiHeadAttention(256, 4))] == [
        4_722_432,
        589_824,
        262_144,
    ]
    assert size(TransformerBlock(256, 4)) == 852_480
    assert (FeedForward(8, 4, 0.3).drop_hidden.p, FeedForward(8, 4, 0.3).drop_output.p) == (0.3, 0.3)
    assert (FeedForwardSwiGLU(8, 4, 0.3).drop_hidden.p, FeedForwardSwiGLU(8, 4, 0.3).drop_output.p) == (0, 0.3)
    assert create_causal_mask(2).tolist() == [[True, False], [True, True]]
    output, weights = MultiHeadAttention(32, 4)(X, create_causal_mask(8))
    assert (output.shape, weights.shape) == (X.shape, (2, 4, 8, 8))
    assert not weights.triu(1).any()
    torch.testing.assert_close(weights.sum(-1), torch.ones(2, 4, 8))


def test_each_branch_is_dropped_once_at_the_rate_given():
    rates = {m.site: m.p for m in TransformerBlock(32, 4, 0.3).modules() if isinstance(m, torch.nn.Dropout) and m.p}
    assert rates == {"attn_branch": 0.3, "ffn_branch": 0.3}
    block = TransformerBlock(32, 4, dropout=0)
    assert torch.equal(block(X), block(X))


@pytest.mark.parametrize("site", SITES)
def test_each_site_acts_in_train_mode_only(site):
    block = TransformerBlock(32, 4, 0, **{f"drop_{site}": 0.5})
    assert not torch.equal(block(X), block(X))
    assert torch.equal(block.eval()(X), block(X))


def test_rmsnorm():
    assert RMSNorm(4)(torch.tensor([1.0, 2, 3, 4])).tolist() == pytest.approx([0.365, 0.730, 1.095, 1.461], abs=1e-3)
    half = RMSNorm(4).half()(torch.tensor([300.0, 1, 2, 3]).half())
    assert half.dtype == torch.float16
    assert half.tolist() == pytest.approx([2, 1 / 150, 2 / 150, 3 / 150], rel=2e-3)


@pytest.mark.parametrize(
    ("rope", "causal", "equivariant"), [(False, False, True), (True, False, False), (False, True, False)]
)
def test_permutation_equivariance_needs_no_mask_and_no_positions(rope, causal, equivariant):
    block, mask = TransformerBlock(32, 4, rope=rope).eval(), create_causal_mask(8) if causal else None
    order = torch.tensor([3, 0, 7, 1, 6, 2, 5, 4])
    assert torch.allclose(block(X[:, order], mask), block(X, mask)[:, order], atol=1e-5) == equivariant


CAUSAL = create_causal_mask(8)


@pytest.mark.parametrize(
    "mask",
    [
        CAUSAL.float(),
        CAUSAL.long().view(1, 1, 8, 8),
        CAUSAL.to(torch.uint8).expand(2, 1, 8, 8),
        torch.nn.Transformer.generate_square_subsequent_mask(8),
        torch.full((8, 8), -1e9).triu(1),
    ],
    ids=["ones", "integers", "one for each sequence", "minus infinity", "minus a billion"],
)
def test_masks_as_the_tutorials_write_them(mask):
    block = TransformerBlock(32, 4).eval()
    assert torch.equal(block(X, mask), block(X, CAUSAL))


@pytest.mark.parametrize("mask", [torch.zeros(8, 8), -torch.arange(8.0).expand(8, 8)], ids=["zeros", "a bias"])
def test_an_additive_mask_is_added_as_torch_adds_it(mask):
    attention = MultiHeadAttention(32, 1)
    mixed = torch.nn.functional.scaled_dot_product_attention(attention.q(X), attention.k(X), attention.v(X), mask)
    torch.testing.assert_close(attention(X, mask)[0], attention.out(mixed))


@pytest.mark.parametrize("options", [{}, {"ffn": "relu", "norm_place": "post"}, {"experts": 3, "shared_hidden": 4}])
def test_a_hook_on_any_layer_fires(options):
    block, fired = TransformerBlock(32, 4, rope=True, qk_norm="head", **options), set()
    for name, layer in block.named_modules():
        layer.register_forward_hook(lambda *_call, name=name: fired.add(name))
    block(X)
    assert fired == {name for name, _layer in block.named_modules()} > {"drop1", "attn.drop", "ffn.activation"}


def test_a_hook_on_dropout_sees_the_zeros():
    block, seen = TransformerBlock(32, 4, 0.5), []
    block.drop2.register_forward_hook(lambda _layer, inputs, output: seen.extend((inputs[0], output)))
    block(X)
    before, after = seen
    assert torch.equal(after, torch.where(after == 0, 0, 2 * before))
    assert (after == 0).float().mean() == pytest.approx(0.5, abs=0.1)


def test_printing_a_block_shows_its_design():
    printed = str(TransformerBlock(32, 4, rope=True))
    for part in ("(activation): SiLU()", "(norm1): RMSNorm(32, eps=1e-06)", "heads=4", "norm_place='pre'", "base=1"):
        assert part in printed


def test_a_block_can_be_copied_pickled_and_compiled():
    block = TransformerBlock(32, 4, norm_place="post").eval()
    compiled = torch.compile(block, backend="eager", fullgraph=True)
    for twin in (copy.deepcopy(block), pickle.loads(pickle.dumps(block)), compiled):
        torch.testing.assert_close(twin(X, CAUSAL), block(X, CAUSAL))


def test_a_probe_ends_with_its_call_even_after_an_error():
    class Failing(Probe):
        def __call__(self, name, x):
            raise ZeroDivisionError

    block = TransformerBlock(32, 4)
    with pytest.raises(ZeroDivisionError):
        block(X, probe=Failing())
    assert block(X).shape == X.shape


def test_an_ffn_with_experts_is_a_mixture():
    plain, gated = FeedForward(8, experts=3), FeedForwardSwiGLU(8, 4, 0.3, experts=3)
    assert (type(plain), plain.gate, plain.up.weight.shape) == (MixtureOfExperts, None, (3, 32, 8))
    assert (gated.config.variant, gated.drop_hidden.p, gated.drop_output.p) == ("swiglu", 0, 0.3)


def test_options_are_checked_once(monkeypatch):
    checked, check = [], Config.model_validate.__func__
    monkeypatch.setattr(
        Config, "model_validate", classmethod(lambda cls, data: checked.append(cls) or check(cls, data))
    )
    config = TransformerBlock(32, 4, experts=3, shared_hidden=4).config
    TransformerBlock.from_config(config)
    assert checked == [BlockConfig]
    with pytest.raises(TypeError, match="rope"):
        TransformerBlock(32, 4, config=config, rope=True)


def test_the_typed_keywords_are_the_declared_options():
    declared = {key: field.annotation for key, field in BlockConfig.option_fields().items()}
    typed = get_type_hints(BlockOptions)
    assert declared.keys() - typed.keys() == {"n_embed", "heads", "dropout"}
    assert typed == get_type_hints(type("Declared", (), {"__annotations__": {key: declared[key] for key in typed}}))


def test_two_options_of_one_name_raise():
    with pytest.raises(TypeError, match="two options named heads"):

        class Clash(Config):
            block: BlockConfig = BlockConfig()
            heads: int = 1


def test_residual_connections_carry_the_input():
    assert torch.equal(TransformerBlock(32, 4, init_scale=0).eval()(X), X)
    assert not TransformerBlock(32, 4, init_scale=0, residual=False).eval()(X).any()


@pytest.mark.parametrize(
    ("init", "std"),
    [("torch", (3 * 256) ** -0.5), ("xavier", (2 / 1280) ** 0.5), ("kaiming", (2 / 256) ** 0.5), ("normal", 0.02)],
)
def test_init_schemes(init, std):
    up = TransformerBlock(256, 4, ffn="relu", init=init, init_scale=3).ffn.up.requires_grad_(False)
    assert float(up.weight.std()) == pytest.approx(3 * std, rel=0.01)
    assert abs(float(up.weight.mean())) < 0.03 * std
    assert bool(up.bias.any()) == (init == "torch")


def test_a_seed_touches_no_global_generator_and_no_other_tensor():
    before = torch.get_rng_state()
    gated, plain = TransformerBlock(32, 4, seed=7), TransformerBlock(32, 4, seed=7, ffn="relu")
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.equal(gated.attn.q.weight, plain.attn.q.weight)
    assert not torch.equal(gated.attn.q.weight, gated.attn.k.weight)
    assert not torch.equal(gated.attn.q.weight, TransformerBlock(32, 4, seed=8).attn.q.weight)


def test_without_a_seed_manual_seed_decides():
    first, second = TransformerBlock(8, 2).attn.q.weight, TransformerBlock(8, 2).attn.q.weight
    torch.manual_seed(0)
    assert torch.equal(TransformerBlock(8, 2).attn.q.weight, first)
    assert not torch.equal(first, second)


def test_normal_stream_is_normal():
    values = Stream(0, "n").normal((200_001,))
    shares = [float((values < z).float().mean()) for z in (-2, -1, 0, 1, 2)]
    assert shares == pytest.approx([0.02275, 0.15866, 0.5, 0.84134, 0.97725], abs=0.003)


@given(blocks)
def test_every_block_trains_and_infers_alike(config):
    block, x = TransformerBlock.from_config(config, seed=0).eval(), Stream(0, "x").normal((2, 3, config.n_embed))
    y = block(x, create_causal_mask(3))
    y.square().sum().backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in block.parameters())
    with torch.inference_mode():
        torch.testing.assert_close(block(x, create_causal_mask(3)), y, atol=1e-3, rtol=1e-3)
