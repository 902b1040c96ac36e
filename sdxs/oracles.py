"""Oracles: checks on facts outside the model's own account. Each returns the failing fields."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pydantic import ValidationError

from sdxs.checks.analysis.numbers import numbers_in
from sdxs.errors import InputError, explain
from sdxs.protocol.messages import OracleResult
from sdxs.protocol.profile import OracleSpec, Profile
from sdxs.protocol.terms import Trigger
from sdxs.wording import phrases

Words = Mapping[str, str]  # `[oracle]` in `sdxs/wording`, in the conversation's language
_MISSING = object()


class Files(Protocol):
    """Where a file oracle looks."""

    def path(self, name: str) -> Path: ...

    def read(self, name: str) -> str | bytes: ...


@dataclass(frozen=True)
class Oracle:
    name: str
    trigger: Trigger  # what its failure counts as
    check: Callable[[str, Words], list[str]]


OracleLike = Oracle | OracleSpec | Mapping[str, Any] | Callable[[str], object]


def oracle(source: OracleLike, folder: Files | None = None) -> Oracle:
    """An oracle from its description, or from a function of the answer's text.

    A function passes with True or an empty list, and fails with False, None, a reason or a list of them.
    """
    if isinstance(source, Oracle):
        return source
    if callable(source):
        name = getattr(source, "__name__", "").strip("<>").replace("lambda", "") or "oracle"
        return Oracle(name, Trigger.FORMAT_VIOLATED, lambda text, words: _verdict(source(text), words))
    try:
        spec = OracleSpec.model_validate(source)
    except ValidationError as error:
        raise InputError(f"oracle: {explain(error)}") from None
    name, trigger, build = _KINDS[spec.kind]
    return Oracle(spec.name or name, trigger, build(spec, folder))


def of_profile(profile: Profile) -> list[Oracle]:
    """Those that need no folder. One that cannot be built fails, and says why."""

    def built(spec: OracleSpec) -> Oracle:
        try:
            return oracle(spec)
        except InputError as error:
            reason = str(error)
            return oracle(lambda _: reason)

    return [built(spec) for spec in profile.sdxs.oracles if spec.kind != "file"]


def asker(profile: Profile) -> Callable[[str, str], tuple[OracleResult, ...]] | None:
    """Asks the profile's oracles about a text in a language, if it has any."""
    own = of_profile(profile)
    return (lambda text, language: consult(own, text, phrases(language, "oracle"))) if own else None


def consult(oracles: Iterable[Oracle], text: str, words: Words) -> tuple[OracleResult, ...]:
    """An oracle that breaks has not passed."""
    results = []
    for each in oracles:
        try:
            failures = each.check(text, words)
        except Exception as error:
            failures = [f"the oracle could not run ({type(error).__name__}: {str(error)[:200]})"]
        results.append(OracleResult(name=each.name, trigger=each.trigger, failures=tuple(failures[:10])))
    return tuple(results)


def last_number(text: str) -> float | None:
    return [None, *numbers_in(text[-2000:])][-1]


def _verdict(value: object, words: Words) -> list[str]:
    if value is None:  # a search that found nothing, or a forgotten return: neither is a pass
        return [words["wrong"]]
    if isinstance(value, str):
        return [value] if value else []
    if isinstance(value, Mapping):
        return [f"{field}: {problem}" for field, problem in value.items()]
    if isinstance(value, Iterable):
        return list(map(str, value))
    return [] if value else [words["wrong"]]


Check = Callable[[str, Words], list[str]]


def _schema(spec: OracleSpec, _: Files | None) -> Check:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry

    if not isinstance(spec.value, dict):
        raise InputError("oracle: a JSON Schema must be an object")
    try:
        kind = validators.validator_for(spec.value, Draft202012Validator)
        kind.check_schema(spec.value)
    except SchemaError as error:
        raise InputError(f"oracle: not a JSON Schema: {error.json_path}: {error.message[:200]}") from None
    validator = kind(spec.value, registry=Registry())  # an empty registry fetches no $ref

    def check(text: str, words: Words) -> list[str]:
        text = text.strip()
        if text.startswith("```") and text.endswith("```"):
            text = text.partition("\n")[2].removesuffix("```")
        if (data := _json(text)) is _MISSING:
            return [words["not_json"]]
        return sorted(f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(data))

    return check


def _text(spec: OracleSpec, _: Files | None) -> Check:
    value = _string(spec)
    return lambda text, words: (
        [] if value.casefold() in text.casefold() else [words["text"].format(value=value)]
    )


def _pattern(spec: OracleSpec, _: Files | None) -> Check:
    try:
        pattern = re.compile(_string(spec))
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"oracle: not a regular expression: {error}") from None
    return lambda text, words: [] if pattern.search(text) else [words["pattern"].format(value=spec.value)]


def _number(spec: OracleSpec, _: Files | None) -> Check:
    try:
        expected = float(spec.value)
    except (TypeError, ValueError, OverflowError):
        expected = math.nan
    if not math.isfinite(expected):
        raise InputError("oracle: the expected number must be a number, such as 42 or 3.5")

    def check(text: str, words: Words) -> list[str]:
        if (found := last_number(text)) is None:
            return [words["no_number"]]
        right = math.isclose(found, expected, rel_tol=1e-12, abs_tol=spec.tolerance)
        return [] if right else [words["number"].format(found=f"{found:.15g}")]

    return check


def _file(spec: OracleSpec, folder: Files | None) -> Check:
    name = _string(spec)
    if folder is None:
        raise InputError("oracle: a file oracle needs a folder to look in")
    folder.path(name)

    def check(_: str, words: Words) -> list[str]:
        if not folder.path(name).is_file():
            return [words["no_file"].format(value=name)]
        if spec.fields and (data := _json(folder.read(name))) is _MISSING:
            return [words["file_not_json"].format(value=name)]
        failures = []
        for path, expected in spec.fields.items():
            if (found := _field(data, path)) is _MISSING:
                failures.append(words["no_field"].format(path=path))
            elif found != expected:
                shown = {"expected": _shown(expected), "found": _shown(found)}
                failures.append(words["field"].format(path=path, **shown))
        return failures

    return check


def _string(spec: OracleSpec) -> str:
    if not isinstance(spec.value, str) or not spec.value:
        raise InputError(f"oracle: the value of a {spec.kind} oracle must be text, and not empty")
    return spec.value


def _json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _MISSING


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)[:100]


def _field(data: Any, path: str) -> Any:
    for key in path.split("."):
        try:
            data = data[int(key)] if isinstance(data, list) else data[key]
        except (LookupError, TypeError, ValueError):
            return _MISSING
    return data


_KINDS: dict[str, tuple[str, Trigger, Callable[[OracleSpec, Files | None], Check]]] = {
    "json_schema": ("JSON Schema", Trigger.FORMAT_VIOLATED, _schema),
    "text": ("Required text", Trigger.FORMAT_VIOLATED, _text),
    "pattern": ("Required pattern", Trigger.FORMAT_VIOLATED, _pattern),
    "number": ("Expected number", Trigger.NUMBERS_SHIFTED, _number),
    "file": ("Expected file", Trigger.TOOL_FAILED, _file),
}
