"""A block as a standalone PyTorch script, made from the source that runs in `pyllm_core.nn`."""

from pyllm_core.export.script import standalone_script

__all__ = ["standalone_script"]
