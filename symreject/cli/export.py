"""`symreject export`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from symreject.cli.output import check_output, complain, deliver, remark
from symreject.cli.targets import resolved
from symreject.errors import InputError

if TYPE_CHECKING:
    from symreject.derivation.chain import Derivation
    from symreject.formula.reading import Formula


class Language(StrEnum):
    numpy = "numpy"
    c = "c"
    r = "r"
    jax = "jax"
    julia = "julia"


def export(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE.py", help="A named proof or a Python file.")],
    to: Annotated[Language, typer.Option(case_sensitive=False, help="The language.")] = Language.numpy,
    only: Annotated[
        list[str] | None, typer.Option(metavar="DERIVATION", help="Export this one alone. Repeat for more.")
    ] = None,
    arguments: Annotated[
        str | None, typer.Option("--args", metavar="U,P,D", help="The arguments in order. Default: alphabetical.")
    ] = None,
    rescues: Annotated[
        bool, typer.Option(help="Include the long, slower code for extreme arguments and rare cancellations.")
    ] = True,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
) -> None:
    """Write a function for the result of each derivation.

    A derivation that solves an equation gives its solution. A result about an abstract function or law has no code
    and is left out. A refuted one gives exit status 1.
    """
    (target,) = resolved([name])
    check_output(output, [target.path])
    from symreject.cli.proof_files import load

    chosen = _chosen(load(target).derivations, only, name)
    if refuted := [
        key for key, derivation in chosen.items() if derivation.verify(cross_check=False).status == "refuted"
    ]:
        complain(f"{refuted[0]} is refuted, and `symreject verify {name}` shows where")
        raise typer.Exit(1)
    sources = []
    for key, function in _function_names(list(chosen)).items():
        try:
            sources.append(_source(chosen[key], function, arguments, to, rescues))
        except InputError as error:
            if only or arguments or len(chosen) == 1:
                raise InputError(f"{key}: {error}") from error
            remark(f"left out {key}: {error}")
    if not sources:
        raise InputError(f"no result in {name} can be exported")
    deliver("\n\n".join(sources), output)


def _chosen(derivations: dict[str, "Derivation"], only: list[str] | None, name: str) -> dict[str, "Derivation"]:
    if not derivations:
        raise InputError(f"{name} has nothing to export: give its derivations names at the top level")
    if unknown := [key for key in only or () if key not in derivations]:
        raise InputError(f"{name} has no derivation {unknown[0]}; it has {', '.join(derivations)}")
    return {key: derivations[key] for key in only or derivations}


def _function_names(keys: list[str]) -> dict[str, str]:
    """`rates[1]` and `rates_1` must not become one function."""
    from symreject.kernels.languages.source import identifier

    names: dict[str, str] = {}
    for key in keys:
        name = identifier(key)
        names[key] = f"{name}_{len(names) + 1}" if name in names.values() else name
    return names


def _source(derivation: "Derivation", function: str, arguments: str | None, language: Language, rescues: bool) -> str:
    from symreject.formula.abstract import Abstract
    from symreject.formula.expectation import Moment
    from symreject.formula.reading import read
    from symreject.kernels.export import export

    if derivation.result.has(Abstract, Moment):
        raise InputError("it is about an abstract function or law")
    result = _solution(read(derivation)) if derivation.result.is_Equality else derivation
    alphabetical = sorted(read(result).expr.free_symbols, key=lambda symbol: (str(symbol).lower(), str(symbol)))
    listed = alphabetical if arguments is None else arguments
    return export(result, listed, to=language.value, name=function, rescues=rescues)


def _solution(equation: "Formula") -> "Formula":
    """The right side of `m = ...`. Whether an equation holds in doubles is of no use to anyone."""
    from symreject.formula.trees import conjuncts, substitute

    unknown, value = equation.expr.args
    if not unknown.is_Symbol or value.has(unknown):
        raise InputError("it ends in an equation that is not solved, as m = ... is")
    # What is assumed of the unknown is assumed of its value.
    facts = (substitute(part, {unknown: value}) for whole in equation.assumptions for part in conjuncts(whole))
    return replace(equation, expr=value, assumptions=tuple(facts))
