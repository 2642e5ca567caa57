"""Compiling LaTeX with the real pdflatex."""

import re
import shutil
import subprocess

import pytest

needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")


def complaints(source, folder):
    """The errors, overfull lines and missing characters in the log."""
    (folder / "paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
    log = (folder / "paper.log").read_text(encoding="latin-1")
    assert "Output written on" in log, log[-2000:]
    return re.findall(r"^(?:!.*\n.*|Overfull \\hbox.*|Missing character.*|.*multiply.defined.*)", log, re.MULTILINE)
