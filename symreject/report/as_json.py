"""Results as JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from symreject.report.results import Check, Claim, Result, Step


def as_json(results: Sequence[Result], errors: Mapping[str, str]) -> str:
    """The results, and the message for each target that could not be checked."""
    found: dict[str, Any] = {"results": [*map(_result, results)]}
    if errors:
        found["errors"] = [{"name": name, "message": message} for name, message in errors.items()]
    return json.dumps(found, indent=2, allow_nan=False)


def _result(result: Result) -> dict[str, Any]:
    return {
        "name": result.name,
        "title": result.title,
        "status": result.status,
        "claims": [
            _fields(claim, "name", "title", "status", "reason", "conditions", "rules") for claim in result.claims
        ],
        "steps": [_step(step, claim) for claim in result.claims for step in claim.steps],
        "cross_checks": [_check(check, claim) for claim in result.claims for check in claim.checks],
        "notes": result.notes,
    }


def _fields(source: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _step(step: Step, claim: Claim) -> dict[str, Any]:
    return {
        **_fields(step, "file", "line", "status", "conditions", "rules", "counterexample"),
        "sides": [side.value for side in step.sides] or None,
        **_fields(step, "reason", "mend", "text", "reading", "uses"),
        "claim": claim.name,
    }


def _check(check: Check, claim: Claim) -> dict[str, Any]:
    failure = check.failure and {
        name: value if isinstance(value, str) or math.isfinite(value) else None
        for name, value in check.failure._asdict().items()
    }
    return {
        "method": check.method,
        "examples": len(check.points),
        "passed": check.failure is None,
        "failure": failure,
        "claim": claim.name,
    }
