"""Every option of every command refuses nonsense with a short message and status 2, and leaves no file."""

from pathlib import Path

import pytest
from commands import run
from typer.main import get_command

from symreject.cli.commands import app

NONSENSE = {
    "NaN": "nan",
    "9**9**9": "9**9**9",
    "nothing": "",
    "text 10,000 deep": "(" * 10_000 + "x" + ")" * 10_000,
    "a missing folder": "absent/out.png",
    "a negative number": "-1",
    "a huge number": "9" * 4000,
    "bytes that are no text": "\udcff\x01",
}
# A call that works: its argument, and its options.
CALLS = {
    "verify": ("a.tex", {}),
    "latex": ("a.py", {"--document": None}),
    "export": ("a.py", {}),
    "figure": ("roc", {}),
    "thresholds": ("a.csv", {"--score": "p", "--label": "y", "--positive": "ill", "--costs": "fn=5,fp=3,reject=1"}),
    "experiment": ("a.csv", {"--label": "y", "--positive": "ill", "--classifiers": "LDA", "--splits": "1"}),
}
# These can be the name of a file to write, LaTeX of one's own, a seed, a grid of one value, or "no limit".
NAMES = NONSENSE.keys() - {"text 10,000 deep", "a missing folder", "a huge number", "nothing"}
TAKEN = {"--output": NAMES, "--preamble": NONSENSE.keys(), "--seed": {"a huge number"}, "--jobs": {"a huge number"}}
TAKEN |= {
    "--grid": {"a negative number", "a huge number"},
    "--width": {"a huge number"},
    "--timeout": {"a huge number"},
}


@pytest.mark.parametrize("command", CALLS)
def test_nonsense_in_any_option_is_refused_briefly(command, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.tex").write_text(r"\[ 1 + 1 = 2 \]")
    Path("a.py").write_text('import symreject as sr\nsquare = sr.derive("x*x").equals("x^2")\n')
    Path("a.csv").write_text("p,y\n" + "".join(f"0.{i:02},{'ill' if i % 3 else 'well'}\n" for i in range(40)))
    argument, good = CALLS[command]
    assert run(capfd, command, argument, *words(good)).status == 0
    files, faults = set(tmp_path.iterdir()), {}
    for parameter in get_command(app).commands[command].params:
        option = parameter.opts[0]
        for kind in () if getattr(parameter, "is_flag", False) else NONSENSE.keys() - TAKEN.get(option, ()):
            value, is_option = NONSENSE[kind], option.startswith("--")
            given = [*words(good | {option: value}), argument] if is_option else [*words(good), "--", value]
            ran = run(capfd, command, *given)
            said = ran.err.replace(value, "") if value else ran.err
            if ran.status != 2 or ran.out or len(said) > 800:
                faults[option, kind] = f"status {ran.status}, {len(said)} characters: {said[:100]}"
    assert not faults, str(faults)
    assert set(tmp_path.iterdir()) == files


def words(options):
    return [option if value is None else f"{option}={value}" for option, value in options.items()]
