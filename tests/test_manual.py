"""Every Python block of the README and the manual runs, and so does every example."""

import re
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot as plt

from kernfold import datasets

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    p
    for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(p.read_text())
]

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def as_a_reader(tmp_path, monkeypatch, fetch):
    """Work in an empty folder, with the data sets at hand."""
    monkeypatch.chdir(tmp_path)
    for name in datasets.__all__:
        fetcher = getattr(datasets, name)
        monkeypatch.setattr(datasets, name, lambda *a, f=fetcher, **k: fetch(f, *a, **k))
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs(page):
    text, names = page.read_text(), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(1))  # So that errors give the page's line.
        exec(compile(padding + block[1], page, "exec"), names)


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_prints_or_draws(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out or list(tmp_path.glob("build/*"))
