from pathlib import Path

import pytest
from cxl.harness import evaluate, written

from clinker.cxl.methods import METHODS
from clinker.cxl.methods.manual import page

EXAMPLES = dict(method.example for methods in METHODS.values() for method in methods if method.example)


@pytest.mark.parametrize(("text", "wanted"), EXAMPLES.items())
def test_example(text, wanted):
    assert written(evaluate(text)) == wanted


def test_every_method_is_described_and_shown():
    for name, methods in METHODS.items():
        assert any(method.doc and f".{name}(" in method.example[0] for method in methods), name


def test_the_page_is_current():
    found = Path(__file__).parents[2].joinpath("docs/cxl-methods.md").read_text(encoding="utf-8")
    assert found == page(), "run: python -m clinker.cxl.methods.manual docs/cxl-methods.md"
