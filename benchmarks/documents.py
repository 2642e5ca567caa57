"""How much of a folder of proofs is read and decided, how fast, and how many planted slips are caught.

    python benchmarks/documents.py FOLDER [--half even|odd|both] [--documents N] [--slips N]

The halves are the even and odd positions among the folder's .md and .tex files in sorted order. Every alarm on an
unaltered file is printed, to be read by a person.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from symreject.documents.check import check_document
from symreject.documents.results import DECIDED, DocumentResult, DocumentStep

_SIGN = re.compile(r"(?<![\w\\])=|(?<=&)=|\{=\}")
# What authors get wrong, as patterns and their replacements.
_SLIPS = {
    "sign": [(r"\+", "-"), (r"-", "+")],
    "number": [(r"(?<![\d^])\d(?!\d)", lambda match: str(int(match.group()) + 1))],
    "exponent": [(r"\^2|\^\{2\}", ""), (r"(?<=\^)2|(?<=\^\{)2(?=\})", "3")],
    "lost factor": [
        (r"\\frac\{1\}\{2\}(?! *\\cdot)", ""),
        (r"(?<![\d^/])(?<!\^\{)2(?= *(\\(?!right|cdot|[;,\\])|[a-z]))", ""),
    ],
}
_NOT_FORMULA = re.compile(r"\\(?:label|eqref|text|tag)\{[^}]*\}|_\{(?:[^{}]|\{[^{}]*\})*\}|_\d|\\quad.*")


def planted(line: str) -> Iterator[tuple[str, str]]:
    """Each kind of slip, and the line with one such slip after its only equals sign."""
    masked = _NOT_FORMULA.sub(lambda match: "#" * len(match.group()), line)
    signs = list(_SIGN.finditer(masked))
    for kind, patterns in _SLIPS.items() if len(signs) == 1 else ():
        for pattern, new in patterns:
            for match in re.compile(pattern).finditer(masked, signs[0].end()):
                yield kind, line[: match.start()] + (new(match) if callable(new) else new) + line[match.end() :]


def plant(results: list[DocumentResult], count: int, seed: int, timeout: float) -> Counter[str]:
    """Put one slip at a time into a random step that held, and count what becomes of it."""
    generator, found = random.Random(seed), Counter[str]()
    held = [(r, s) for r in results for s in r.steps if s.in_chain and s.status in ("proved", "supported")]
    generator.shuffle(held)
    for result, step in held:
        lines = result.sources[result.path].split("\n")
        options = list(planted(lines[step.line - 1])) if step.file == result.path else []
        if not options or found["planted"] == count:
            continue
        kind = generator.choice(sorted({kind for kind, _ in options}))
        lines[step.line - 1] = generator.choice([line for each, line in options if each == kind])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, Path(result.path).name)
            path.write_text("\n".join(lines), encoding="utf-8")
            outcome = _outcome(result, step, check_document(path, timeout=timeout, jobs=1))
        found.update(["planted", *outcome])
        if outcome != ["caught"]:
            print(f"{', '.join(outcome)}: {step.file}:{step.line}: {lines[step.line - 1]}", flush=True)
    return found


def _outcome(before: DocumentResult, step: DocumentStep, after: DocumentResult) -> list[str]:
    """A slip spoils its own step and the next one."""
    place = before.steps.index(step)
    spoiled = {each.line for each in before.steps[place : place + 2]}
    old = {each.line for each in before.steps if each.status == "refuted"}
    alarms = {each.line for each in after.steps if each.status == "refuted"} - old
    still_holds = all(each.status in ("proved", "supported") for each in after.steps if each.line == step.line)
    found = "caught" if alarms & spoiled else "still holds" if still_holds else "missed"
    return [found] + ["alarm elsewhere"] * bool(alarms - spoiled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["even", "odd", "both"], default="odd")
    parser.add_argument("--documents", type=int, default=20)
    parser.add_argument("--slips", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=2.0)
    options = parser.parse_args()
    paths = sorted(path for path in options.folder.iterdir() if path.suffix in (".md", ".tex"))
    paths = {"even": paths[::2], "odd": paths[1::2], "both": paths}[options.half][: options.documents]
    results, seconds = [], []
    for path in paths:
        start = time.process_time()
        results.append(check_document(path, timeout=options.timeout, jobs=1))
        seconds.append(time.process_time() - start)
    steps = [step for result in results for step in result.steps]
    for step in (step for step in steps if step.status == "refuted"):
        print(f"alarm: {step.file}:{step.line}: {step.reason}; {step.mend}", flush=True)
    chain = Counter(step.status for step in steps if step.in_chain)
    total, decided = chain.total(), sum(chain[status] for status in DECIDED)
    claims = total - chain["definition"] - chain["condition"]
    print(f"chain steps: {dict(chain)}", flush=True)
    slips = plant(results, options.slips, options.seed, options.timeout)
    rows = {
        "documents": len(paths),
        "chain steps": total,
        "read": f"{1 - chain['unread'] / total:.1%}",
        "decided, of all chain steps": f"{decided / total:.1%}",
        "decided, of those that are not definitions or conditions": f"{decided / claims:.1%}",
        "alarms": sum(step.status == "refuted" for step in steps),
        "planted slips": dict(slips),
        "CPU seconds a document: median, most": f"{statistics.median(seconds):.2f}, {max(seconds):.1f}",
    }
    print("| measure | value |\n| --- | --- |", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")


if __name__ == "__main__":
    main()
