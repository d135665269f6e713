"""Users' names stay text in every file."""

import csv
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import qarp
from qarp.report.latex import escaped

NAMES = ["=SUM(A1:A9)", r"[x] 50% $a_b^c$ & #1 {~} \input{secret}", "<script>alert(1)</script>\n\x1b[31m"]


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    tables = {name: (X := rng.normal(size=(40, 2)), X[:, 0] > 0) for name in NAMES}
    circuits = [{"name": name, "layers": 1 + place} for place, name in enumerate(NAMES)]
    return qarp.compare(
        tables, circuit=circuits, qubits=1, steps=20, cv=2, repeats=1, tune=False, baselines=False
    )


def saved(result, path):
    result.save(path)
    return path.read_text()


def test_the_csv_starts_no_formula(result, tmp_path):
    rows = list(csv.DictReader(saved(result, tmp_path / "out.csv").splitlines(keepends=True)))
    assert len(rows) == 9 + 3 and rows[0]["dataset"] == rows[0]["circuit"] == "'=SUM(A1:A9)"
    assert [float(row["accuracy"]) for row in rows[:9]] == [each["accuracy"] for each in result.results]


def test_latex_holds_no_command_of_the_users(result, tmp_path):
    text = saved(result, tmp_path / "out.tex")
    assert r"\input" not in text and "\x1b" not in text and not re.search(r"(?<!\\)[%#_^~]", text)
    assert escaped(r"[a_b] & \x") == r"{[}a\_b{]} \& \textbackslash{}x"
    for body in re.findall(r"\\begin\{tabular\}\{(\w+)\}(.*?)\\end", text, re.DOTALL):
        rows = [row for row in body[1].splitlines() if row.endswith(r"\\")]
        assert {len(re.split(r"(?<!\\)&", row)) for row in rows} == {len(body[0])}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX isn't installed")
def test_latex_compiles(result, tmp_path):
    result.save(tmp_path / "out.tex")
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{out}\end{document}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_the_page_and_the_figure_show_names_as_text(result, tmp_path):
    page = saved(result, tmp_path / "out.html")
    assert "<script" not in page and "&lt;script&gt;" in page and "\x1b" not in page and "<svg" in page
    assert ElementTree.fromstring(saved(result, tmp_path / "out.svg")).tag.endswith("svg")
    [axes] = result.plot().axes
    dots = [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "o"]
    assert dots == [row["mean_rank"] for row in result.ranking]
    for suffix, start in (("pdf", b"%PDF"), ("png", b"\x89PNG")):
        result.save(tmp_path / f"out.{suffix}")
        assert (tmp_path / f"out.{suffix}").read_bytes().startswith(start)


def test_the_report_gives_the_command_again(cli, tmp_path):
    words = ["--ansatz", "tree,rx", "--steps", 5, "--no-tune", "--no-baselines"]
    assert cli("compare", "iris", "moons", *words, "--report", tmp_path / "page").status == 0
    command = re.sub(
        "<.*?>", "", re.search('<pre class="command">(.*?)</pre>', (tmp_path / "page").read_text())[1]
    )
    assert command.startswith("qarp compare iris moons --ansatz tree --ansatz rx --steps 5 --no-tune")
