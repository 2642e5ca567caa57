"""The HTML report: complete, self-contained, and laid out properly by a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from commands import run

MARKUP = '<script>alert("x")</script><img src=x> & \'{{ 7*7 }}'
PROOFS = f'''"""{MARKUP}"""
import sympy as sp, symreject as sr
odd = sp.Symbol({MARKUP!r})
slope = sr.derive("diff(Phi(x/s), x)", assume=["s > 0"], title={MARKUP!r}).equals("phi(x/s)/s", reason={MARKUP!r})
slip = sr.derive(sp.Mul(odd + 1, odd + 1)).equals(odd**2 + 1)
cancelled = sr.verify("(x^2 - 1)/(x - 1) = x + 1")
long = sr.derive("(a + b + c + d)^4").equals(sp.expand(sum(sp.symbols("a b c d")) ** 4))
'''
MANUSCRIPT = (
    "Some prose.\n" * 9
    + MARKUP
    + r"""
\begin{align}
(x + 1)^2 &= x^2 + 2x + 1 \\
&= x^2 + \frac{4x}{3} + 1
\end{align}
\[ \unknown{x} = \href{javascript:alert(1)}{y} + \text{<b>} \]
"""
)
MEASURE = """<script>
const box = element => element.getBoundingClientRect();
const passage = document.querySelector(".passage");
document.title = JSON.stringify({
  loaded: performance.getEntriesByType("resource").length,
  overflows: [document.documentElement, ...document.querySelectorAll(".formula")]
    .filter(element => element.scrollWidth > element.clientWidth + 2).length,
  stacked: [...document.querySelectorAll("mfrac")].map(f => box(f.children[0]).bottom <= box(f.children[1]).top + 1),
  beside: box(passage.children[0]).right <= box(passage.children[1]).left,
  dots: [...document.querySelectorAll("circle")].map(dot => {
    const band = box(dot.parentNode.querySelector("rect")), middle = (box(dot).top + box(dot).bottom) / 2;
    return band.top <= middle && middle <= band.bottom;
  }),
});
</script>"""


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def page(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def report(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        assert run(capfd, "verify", name, "--report", "out.html").status == 1
        return (tmp_path / "out.html").read_text(encoding="utf-8")

    return report


def test_each_step_has_its_formula_verdict_conditions_and_counterexample(page):
    source = page("mine.py", PROOFS)
    assert re.findall(r'<div class="step (\w+)"', source) == ["proved", "refuted", "proved", "proved"]
    text = " ".join(Tags(source).text.split())
    assert all(
        words in text for words in ("needs definedness", "False at", "this line:", "finite-difference", "line 5")
    )
    assert "<code>\\" not in source


def test_a_manuscript_stands_beside_its_source(page):
    source = page("paper.tex", MANUSCRIPT)
    assert re.search(r'<div class="refuted"><span>13</span><code>&amp;= x\^2', source)
    assert "<summary>9 lines</summary>" in source
    assert "how it was read" in source


@pytest.mark.parametrize(("name", "text"), [("mine.py", PROOFS), ("paper.tex", MANUSCRIPT)], ids=["python", "latex"])
def test_users_text_stays_text_and_nothing_is_loaded(page, name, text):
    parsed = Tags(page(name, text))
    assert not {"script", "img", "iframe", "object"} & set(parsed.tags)
    assert all(link.startswith(("#", "data:")) for link in parsed.links)
    assert MARKUP in parsed.text
    assert not re.search(r"url\(|@import", parsed.text)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_chromium_lays_out_the_mathematics_and_the_plots(page, tmp_path):
    both = page("mine.py", PROOFS) + page("paper.tex", MANUSCRIPT).partition("</header>")[2]
    # The page allows no script, so the copy that is measured goes without that rule.
    (tmp_path / "measured.html").write_text(re.sub(r"<meta http-equiv.*", "", both) + MEASURE, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --window-size=1200,900 --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "measured.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300).stdout
    found = json.loads(html.unescape(re.search(r"<title>(.*?)</title>", dom)[1]))
    assert (found["loaded"], found["overflows"], found["beside"]) == (0, 0, True)
    assert len(found["stacked"]) >= 4 and all(found["stacked"])
    assert len(found["dots"]) >= 10 and all(found["dots"])
