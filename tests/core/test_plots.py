"""Every chart has a test of its values, in the file test_plots_MODULE.py of its module."""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

from pyllm_core import plots

BUILDING_BLOCKS = {"elements", "palette", "theme"}
MODULES = [module.name for module in pkgutil.iter_modules(plots.__path__) if module.name not in BUILDING_BLOCKS]


@pytest.mark.parametrize("name", MODULES)
def test_every_chart_is_drawn_by_a_test(name):
    module = import_module(f"pyllm_core.plots.{name}")
    charts = [
        chart
        for chart, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__
        and not chart.startswith("_")
        and inspect.signature(function).return_annotation in ("Chart", plots.elements.Chart)
    ]
    tests = Path(__file__).with_name(f"test_plots_{name}.py").read_text(encoding="utf-8")
    assert charts
    assert [chart for chart in charts if f"plots.{name}.{chart}(" not in tests] == []
