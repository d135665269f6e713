import html
import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from sklearn.datasets import load_iris

import qarp

X, Y = load_iris(return_X_y=True, as_frame=True)
NAMES = ["<script>alert(1)</script>", "$\\frac{a$", "</svg><img src=x>", "long" * 200]
LABELS = ["<b>bold</b>", "-1", "{{ 7 * 7 }}"]

# The frame gives the report an exact width, which a headless window doesn't.
_INSPECTOR = """<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<script>function inspect(frame) {{
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    headings: all("h2, h3").map(each => each.textContent),
    drawn: all("svg").filter(each => each.getBoundingClientRect().height > 30).length,
    active: all("script, img, iframe, link, object, embed, a[href]").length,
    bold: all("b").map(each => each.textContent),
    text: page.body.textContent,
  }});
}}</script>
<iframe width="{width}" height="800" onload="inspect(this)" srcdoc="{report}"></iframe>"""


@pytest.fixture
def browser(tmp_path):
    """`browser(path, width)` gives what Chromium makes of a page."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium isn't installed")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking".split()  # noqa: SIM905
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]

    def inspect(path, width):
        outer = tmp_path / "inspector.html"
        outer.write_text(_INSPECTOR.format(width=width, report=html.escape(path.read_text())))
        done = subprocess.run([chromium, *flags, outer.as_uri()], capture_output=True, text=True, timeout=120)
        return json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", done.stdout, re.DOTALL)[1]))

    return inspect


@pytest.fixture
def odd(tmp_path):
    X.set_axis(NAMES, axis=1).assign(label=np.array(LABELS)[Y]).to_csv(tmp_path / "it's odd.csv", index=False)
    return tmp_path / "it's odd.csv"


@pytest.mark.parametrize("width", [360, 1200])
def test_a_report_is_whole_fits_the_screen_and_keeps_names_as_text(cli, browser, odd, tmp_path, width):
    best = cli("recommend", odd, "--report", tmp_path / "r.html", "--json").json["recommendation"]
    page = browser(tmp_path / "r.html", width)
    assert page["overflow"] == page["active"] == 0 and page["drawn"] >= 6 and "bold" not in page["bold"]
    for section in ("complexity profile", "circuit", "learning curve", "confusion", "reproduce"):
        assert section in " ".join(page["headings"]).lower()
    for text in (*NAMES[:3], *LABELS, f"{best['accuracy']:.3f}", f"qarp {qarp.__version__}", "RBF SVM"):
        assert text in page["text"]


def test_a_noise_report_has_a_curve_for_each_study(cli, browser, tmp_path):
    options = ("--backend", "aer-rates", "--studies", "strength,shots", "--rows", 30, "--mitigations", "none")
    assert cli("noise", "iris", *options, "--report", tmp_path / "r.html").status == 0
    page = browser(tmp_path / "r.html", 360)
    assert page["overflow"] == 0 and page["drawn"] == 2


def test_the_command_in_a_report_writes_the_same_report(cli, odd, tmp_path):
    report = tmp_path / "r.html"
    cli("recommend", odd, "--no-verify", "--max-qubits", 1, "--drop", 0, "--report", report)
    first = report.read_text()
    report.unlink()
    command = html.unescape(re.sub("</?bdi>", "", re.search('<pre class="command">(.*?)</pre>', first)[1]))
    assert cli(*shlex.split(command)[1:]).status == 0
    assert report.read_text() == first and "Predicted, not measured" in first
    assert not re.search(r"""(src|href)=["'](?!#|data:)|url\((?!#)|@import""", first)


@pytest.mark.parametrize(
    "result",
    [
        lambda: qarp.measure(X, Y),
        lambda: qarp.recommend(X.set_axis(NAMES, axis=1), np.array(NAMES)[Y]),
        lambda: qarp.noise(X, Y, "native-shots", studies=["shots"], rows=30),
    ],
    ids=["measure", "recommend", "noise"],
)
def test_results_plot_and_show_in_a_notebook(result, tmp_path):
    result = result()
    figure, fragment = result.plot(), result._repr_html_()
    figure.savefig(tmp_path / "plot.png")
    assert any(axes.has_data() for axes in figure.axes)
    assert "<svg" in fragment and not re.search("<(html|script|img)", fragment)
