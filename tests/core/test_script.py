import ast
import re
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pyllm_core.experiments import prepare
from pyllm_core.export import standalone_script
from pyllm_core.export.specialise import specialised
from pyllm_core.spec import PRESETS, SITES, VARIANTS, Setup
from tests.strategies import blocks


def built(setup):
    names = {"__name__": "exported"}
    exec(standalone_script(setup), names)
    return names["build"]()


def assert_same_outputs(setup, train=False):
    subject, exported = prepare(setup), built(setup)
    exported.load_state_dict(subject.block.state_dict())
    torch.manual_seed(0)
    expected = subject.block.train(train)(subject.x, subject.mask)
    torch.manual_seed(0)
    torch.testing.assert_close(exported.train(train)(subject.x), expected)


@pytest.mark.parametrize("ffn", VARIANTS)
def test_each_variant(ffn):
    assert_same_outputs(Setup.of(n_embed=32, ffn=ffn, device="cpu"))


@given(blocks, st.booleans())
def test_any_block(block, causal):
    assert_same_outputs(Setup.of(**block.options(), causal=causal, tokens=5, dtype="float64", device="cpu"))


@pytest.mark.parametrize("site", SITES)
def test_each_dropout_site(site):
    assert_same_outputs(Setup.of(n_embed=32, dropout=0, device="cpu", **{f"drop_{site}": 0.3}), train=True)


@pytest.mark.parametrize("init", ["torch", "xavier", "kaiming", "normal"])
@pytest.mark.parametrize("experts", [0, 3])
def test_weights_have_the_same_scale(init, experts):
    setup = Setup.of(init=init, experts=experts, init_scale=2, device="cpu")
    assert built(setup).ffn.up.weight.std().item() == pytest.approx(
        prepare(setup).block.ffn.up.weight.std().item(), rel=0.02
    )


@given(st.text() | st.just('"""\nraise SystemExit\r1/0\u2028\0'))
def test_notes_stay_comments(note):
    assert ast.dump(ast.parse(standalone_script(Setup(), [note]))) == ast.dump(ast.parse(standalone_script(Setup())))


class Signed(torch.nn.Module):
    def __init__(self, sign):
        super().__init__()
        self.sign = sign

    def forward(self, x):
        if self.sign > 0:
            x = x.abs()
        elif self.sign < 0:
            # The comment stays.
            x = -x.abs()
        else:
            x = 0 * x
        return x


@pytest.mark.parametrize(
    ("sign", "body"), [(1, "x = x.abs()"), (-1, "# The comment stays.\n    x = -x.abs()"), (0, "x = 0 * x")]
)
def test_only_the_branch_that_runs_is_kept(sign, body):
    assert specialised(Signed.forward, Signed(sign)) == f"def forward(self, x):\n    {body}\n    return x\n"


def test_the_script_is_short_and_runs_by_itself(tmp_path):
    script = standalone_script(PRESETS["gpt2"].setup)
    (tmp_path / "block.py").write_text(script)
    assert "7087872 parameters" in subprocess.check_output([sys.executable, "block.py"], cwd=tmp_path, text=True)
    assert len(script.splitlines()) < 120
    assert not re.search(r"pyllm_|observe|probe|self.gate|self.rope", script)
    assert "# (batch, tokens, heads * head_size) -> (batch, heads, tokens, head_size)" in script
    assert "x = x + self.drop2(self.ffn(self.norm2(x)))" in script
