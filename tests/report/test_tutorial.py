"""The tutorial notebook runs in a real kernel, and shows what it promises."""

from pathlib import Path

import nbclient
import nbformat
import pytest


def test_the_tutorial_does_its_three_jobs(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "tutorial.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("float(rate(0.5, 0.35, 3.0))"))
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    typeset = [data["text/latex"] for data in shown if "text/latex" in data]
    assert len(typeset) == 7
    assert (r"\textbf{proved}" in typeset[3], r"\textbf{refuted}" in typeset[4]) == (True, True)
    assert sum("image/png" in data for data in shown) == 2
    assert "'proved'" in [data["text/plain"] for data in shown]
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))
    assert "4 proved \n5 refuted" in printed
    # 3x² exceeds 0.65/0.35 beyond x = √(13/21), and the positives have the distribution function x³.
    assert float(shown[-1]["text/plain"]) == pytest.approx(1 - (13 / 21) ** 1.5)
