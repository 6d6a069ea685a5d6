"""Compilation of tables in IEEEtran."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

_ZOOM = 3
_HEADER_HEIGHT_PT = 45  # the class prints its page number above this


def _run_command(directory, *command):
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 120}
    return subprocess.run(command, cwd=directory, check=False, **options)


def check_ieee_layout(directory, paths, mode="journal"):
    """Compile the tables at `paths`, check their fit and font size, and return the PDF's text."""
    is_installed = all(map(shutil.which, ("pdflatex", "kpsewhich", "pdftohtml")))
    if not is_installed or _run_command(directory, "kpsewhich", "IEEEtran.cls").returncode:
        pytest.skip("needs pdflatex, IEEEtran.cls and pdftohtml")
    body = "".join(rf"{path.read_text()}\clearpage" for path in paths)
    (directory / "paper.tex").write_text(
        rf"\documentclass[{mode}]{{IEEEtran}}\usepackage{{booktabs}}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    for _ in range(2):  # the second pass resolves the references
        process = _run_command(directory, "pdflatex", "-interaction=nonstopmode", "paper.tex")
        assert process.returncode == 0, process.stdout[-3000:]
    problems = r".*(?:Overfull|Float too large|multiply.defined|undefined references).*"
    assert re.findall(problems, process.stdout) == []

    options = "-xml", "-stdout", "-i", "-zoom", str(_ZOOM)
    root = ElementTree.fromstring(
        _run_command(directory, "pdftohtml", *options, "paper.pdf").stdout
    )
    sizes = {font.get("id"): float(font.get("size")) / _ZOOM for font in root.iter("fontspec")}
    texts = [t for t in root.iter("text") if int(t.get("top")) > _HEADER_HEIGHT_PT * _ZOOM]
    assert min(sizes[text.get("font")] for text in texts) >= 8
    return " ".join("".join(text.itertext()) for text in texts)
