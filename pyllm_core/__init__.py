"""The library behind PyLLM Explorer: `spec` describes a block, `nn` runs it, `experiments` measures it."""
