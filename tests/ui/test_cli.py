import json
import os
import subprocess
import sys

import pytest

from tests.test_project import ROOT
from tests.ui.hub import hub


def pyllm(*arguments, flags=(), **env):
    command = [sys.executable, *flags, "-m", "pyllm_ui", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True)


def test_count_prints_integers_without_torch_or_streamlit():
    done = pyllm("count", "GPT2", "--json", flags=["-X", "importtime"])
    assert json.loads(done.stdout) == {
        "total": 124_439_808, "active": 124_439_808, "token_embedding": 38_597_376, "position_embedding": 786_432,
        "attention": 28_348_416, "ffn": 56_669_184, "norms": 38_400, "lm_head": 0,
        "forward_flops": 291_648_307_200, "kv_bytes_per_token": 36_864,
    }  # fmt: skip
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"torch", "streamlit", "numpy"}


def test_count_says_which_sizes_it_assumed(tmp_path):
    (tmp_path / "config.json").write_text(
        '{"model_type": "gpt2", "dim": 8, "n_layer": 2, "n_head": 4, "vocab_size": 9}'
    )
    done = pyllm("count", tmp_path, "--json")
    assert done.stderr == "pyllm: The file has no n_embd, so the defaults of gpt2 were assumed.\n"
    assert json.loads(done.stdout)["token_embedding"] == 9 * 768


def test_count_prints_a_table_by_default():
    assert "12,879,925,248   27.6%" in pyllm("count", "mixtral-8x7b").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gpt3"], "gpt2"),
        (["absent.json"], "No such file"),
        (["LICENSE"], "not valid JSON"),
        (["gpt2", "--tokens=0"], "tokens"),
    ],
)
def test_a_refusal_is_one_line(arguments, cause):
    done = pyllm("count", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_a_hub_id_fetches_that_one_file(tmp_path):
    for name, text in (("small", '{"model_type": "gpt2"}'), ("large", " " * 5_000_000)):
        (tmp_path / "owner" / name).mkdir(parents=True)
        (tmp_path / "owner" / name / "config.json").write_text(text)
    with hub(tmp_path) as (address, requests):
        assert "124,439,808" in pyllm("count", "owner/small", HF_ENDPOINT=address).stdout
        assert [path for _, path, _ in requests if "resolve" in path] == ["/owner/small/resolve/main/config.json"]
        assert "404" in pyllm("count", "owner/absent", HF_ENDPOINT=address).stderr
        assert "over the limit" in pyllm("count", "owner/large", HF_ENDPOINT=address).stderr
    assert "cannot be reached" in pyllm("count", "owner/small", HF_ENDPOINT=address).stderr
