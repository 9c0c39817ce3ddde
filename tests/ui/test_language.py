import ast
import re
from string import Formatter

import pytest

from pyllm_ui.text.language import LANGUAGES, catalogue
from tests.test_project import ROOT


def english():
    for path in [*ROOT.glob("pages/*.py"), *ROOT.glob("pyllm_*/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "N_"):
                assert not isinstance(node.args[0], ast.JoinedStr), f"{path.name}: an f-string cannot be translated"
                if isinstance(node.args[0], ast.Constant):
                    yield node.args[0].value


def skeleton(text):
    """The placeholders, with their formats, and the code spans."""
    return {field[1:] for field in Formatter().parse(text) if field[1]}, set(re.findall(r"`.+?`", text))


@pytest.mark.parametrize("language", LANGUAGES.keys() - {"en"})
def test_catalogues_agree(language):
    assert catalogue(language).keys() == set(english())
    assert [source for source, text in catalogue(language).items() if skeleton(source) != skeleton(text)] == []
