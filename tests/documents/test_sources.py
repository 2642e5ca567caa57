"""Macros, included files, display environments and Markdown, and the limits on them."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from symreject.documents.check import check_document
from symreject.documents.context.plan import Planner
from symreject.documents.source.macros import Expander
from symreject.documents.source.passages import sections
from symreject.documents.source.tokens import tokenise
from symreject.errors import InputError, LimitError

RIGHT = r"(a+b)^2 = a^2 + 2ab + b^2"
WRONG = r"(a+b)^2 = a^2 - 2ab + b^2"


@pytest.mark.parametrize(
    "text",
    [
        r"\newcommand{\sq}[2][a]{(#1+#2)^2} \[ \sq{b} = a^2 + 2ab + b^2 \]",
        r"\def\sq#1;{(#1)^2} \[ \sq a+b; = a^2 + 2ab + b^2 \]",
        r"\let\old\exp \renewcommand{\exp}[1]{\old(#1)} \[ \exp{a}\exp{b} = \exp{a+b} \]",
        r"\DeclarePairedDelimiter{\abs}{\lvert}{\rvert} \[ \abs*{a}^2 = \abs[\big]{a^2} \]",
        r"\NewDocumentCommand{\twice}{m}{2#1} \[ a + a = \twice{a} \]",
        r"\newenvironment{eq}{\begin{equation}}{\end{equation}} \begin{eq}" + RIGHT + r"\end{eq}",
        rf"\iffalse \[ {WRONG} \] \else \[ {RIGHT} \] \fi",
        rf"\newif\ifdraft \draftfalse \ifdraft \[ {WRONG} \] \fi \[ {RIGHT} \]",
        rf"\begin{{verbatim}} \[ {WRONG} \] \end{{verbatim}} \verb|$$| $$ {RIGHT} $$",
        rf"\begin{{document}} \[ {RIGHT} \] \end{{document}} \[ {WRONG} \]",
        r"\begin{multline} (a+b)^2 = a^2 + \\ + 2ab \\ + b^2 \end{multline}",
        r"\begin{align} (a-b)^2 &= a^2 \\[2pt] &\quad - 2ab + b^2 && \text{(expand $a$)} \end{align}",
        r"\begin{align} 2(a+b) &= \left( 2a \right. \\ &\left. + 2b \right) \end{align}",
        r"\begin{alignat}{2} a + a &= 2a \tag{1} \end{alignat}",
        r"\[ \begin{array}{rcl} a + a &=& 2a \end{array} \]",
    ],
)
def test_the_one_step_is_found_and_proved(statuses, text):
    assert statuses(text) == ["proved"]


def test_a_step_has_the_file_and_line_of_its_sign(check, tmp_path):
    (tmp_path / "macros.sty").write_text(r"\newcommand{\eq}{=}")
    (tmp_path / "part.tex").write_text("% a comment\n\\[ a + a\n\\eq 2a \\]")
    (step,) = check("\\usepackage{amsmath,macros}\n\\input{part}").steps
    assert (step.file, step.line, step.status) == (str(tmp_path / "part.tex"), 3, "proved")


def test_markdown_code_comments_and_prices_are_not_mathematics(check):
    page = f"---\ntitle: $$\n---\n100% of $5 or $6.\n```r\n$${WRONG}$$\n```\n<!-- $${WRONG}$$ -->\n`$$`\n"
    steps = check(f"{page}$$\n{RIGHT}\n$$\n```math\n{WRONG}\n```\n", "page.md").steps
    assert [(step.line, step.status) for step in steps] == [(11, "proved"), (14, "refuted")]


@pytest.mark.parametrize(("name", "comment"), [("a.tex", "% symreject: skip"), ("a.md", "<!-- symreject: skip -->")])
def test_a_comment_skips_the_next_display_only(check, name, comment):
    result = check(f"{comment}\n$$ {WRONG} $$\n$$ {RIGHT} $$", name)
    assert [step.status for step in result.steps] == ["proved"]
    assert f"{name}:2: this display is skipped" in result.notes[0]


def test_input_stays_inside_the_project(tmp_path):
    (tmp_path / "outside.tex").write_text(rf"\[ {WRONG} \]")
    (project := tmp_path / "project").mkdir()
    (project / "link.tex").symlink_to(tmp_path / "outside.tex")
    (project / "main.tex").write_text(rf"\input{{../outside}} \input{{link}} \input{{{tmp_path}/outside}}")
    result = check_document(project / "main.tex")
    assert (result.steps, len(result.notes), list(result.sources)) == ((), 3, [str(project / "main.tex")])


@pytest.mark.parametrize("text", [r"\def\a{\a}\a", r"\newcommand{\a}[1]{\a{#1#1}}\a{x}", r"\input{paper}"])
def test_runaway_expansion_is_refused(check, text):
    with pytest.raises(LimitError, match=r"paper\.tex:1"):
        check(text)


def test_a_huge_number_that_definitions_would_build_is_never_computed(statuses):
    text = r"Let $a = 1000$, $b = a^a$ and $c = b^b$. \[ c + 1 = 2 + x = c! \]"
    assert statuses(text) == ["undecided", "undecided"]


def test_an_unread_step_names_what_stopped_the_reader(check):
    (step,) = check(r"\[ a + \mystery = 2a \]").steps
    assert (step.status, step.reason) == ("unread", r"cannot read \mystery here")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("\n\\begin{align} a = b", {}, r"paper\.tex:2: this display is never closed"),
        ("% symreject: skipp\n$$a=b$$", {}, "expected 'symreject: skip'"),
        ("$$a=b$$", {"assume": ["x >"]}, "cannot assume 'x >'"),
        ("$$a=b$$", {"assume": ["x"]}, "cannot assume 'x'"),
        ("$$a=b$$", {"assume": ["x > 1", "x < 0"]}, "contradict"),
        ("$$a=b$$", {"name": "paper.pdf"}, "neither LaTeX"),
        ("$$a=b$$", {"jobs": 0}, "jobs"),
    ],
)
def test_bad_input_is_refused_with_its_cause(check, text, options, message):
    with pytest.raises(InputError, match=message):
        check(text, **options)


def test_a_missing_file_and_utf16_are_named(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        check_document(tmp_path / "paper.tex")
    (tmp_path / "paper.tex").write_text(rf"\[ {RIGHT} \]", encoding="utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        check_document(tmp_path / "paper.tex")


def test_damaged_papers_are_read_or_refused_and_nothing_else():
    generator, read = random.Random(3), 0
    papers = [path.read_text() for path in sorted((Path(__file__).parents[1] / "data" / "papers").glob("*.tex"))]
    for _ in range(60):
        text = generator.choice(papers)
        for _ in range(6):
            here, there = (generator.randrange(len(text)) for _ in range(2))
            text = text[:here] + text[there : there + generator.randint(0, 9)] + text[here + generator.randint(0, 4) :]
        with suppress(InputError):
            read += bool(Planner().run(sections(Expander().expand(tokenise(text)))))
    assert read > 15
