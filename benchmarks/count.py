"""`pyllm count` as a whole process, beside counting with transformers on the meta device."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import process_milliseconds

META = """
import sys, torch, transformers
with torch.device("meta"):
    print(transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.from_pretrained(sys.argv[1])).num_parameters())
"""

if __name__ == "__main__":
    for family in ("gpt2", "llama", "deepseek_v3"):
        with TemporaryDirectory() as folder:
            Path(folder, "config.json").write_text(json.dumps({"model_type": family}))
            ours, theirs = (
                process_milliseconds("-m", "pyllm_ui", "count", folder),
                process_milliseconds("-c", META, folder),
            )
        print(f"{family:12} {ours:4.0f} ms, transformers {theirs:5.0f} ms: {theirs / ours:.1f}x")
