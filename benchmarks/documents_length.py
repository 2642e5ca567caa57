"""How the time to check a paper grows with its length, on one core and on all.

    python benchmarks/documents_length.py [FOLDER]

The paper is made of the bodies of the folder's .tex files, repeated. Each copy has its Greek letters changed, so
that nothing remembered from one copy helps with the next. A page is taken to hold 15 displayed steps.
"""

import random
import re
import sys
import tempfile
import time
from pathlib import Path

from symreject.documents.check import check_document

STEPS_A_PAGE = 15
_GREEK = ["mu", "sigma", "tau", "theta", "lambda", "beta", "Delta", "kappa", "nu", "omega", "rho", "xi"]


def paper(folder: Path, copies: int, seed: int) -> str:
    generator, parts = random.Random(seed), []
    for _ in range(copies):
        renamed = dict(zip(_GREEK, generator.sample(_GREEK, len(_GREEK)), strict=True))
        for path in sorted(folder.glob("*.tex")):
            text = re.sub(r"\\(begin|end)\{document\}", "", path.read_text(encoding="utf-8"))
            parts.append(re.sub(r"(?<=\\)[a-zA-Z]+", lambda word, new=renamed: new.get(word[0], word[0]), text))
    return "\n".join(parts)


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "tests" / "data" / "papers"
    print("| pages | steps | refuted | jobs | seconds | seconds a page |\n| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        for seed, (copies, jobs) in enumerate([(1, 1), (3, 1), (6, None)]):
            path = Path(scratch, "paper.tex")
            path.write_text(paper(folder, copies, seed), encoding="utf-8")
            start = time.perf_counter()
            result = check_document(path, jobs=jobs)
            seconds, pages = time.perf_counter() - start, len(result.steps) / STEPS_A_PAGE
            cells = [f"{pages:.0f}", len(result.steps), result.counts["refuted"], jobs or "all", f"{seconds:.1f}"]
            print("|", " | ".join(map(str, cells)), f"| {seconds / pages:.2f} |", flush=True)


if __name__ == "__main__":
    main()
