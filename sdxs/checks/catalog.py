"""Finds the rules: the built-in ones, those of installed packages, and those in the `SDXS_RULES` file."""

import difflib
import hashlib
import pkgutil
import runpy
import traceback
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from sdxs import settings
from sdxs.checks import rules as built_in_package
from sdxs.checks.rule import Rule
from sdxs.errors import InputError
from sdxs.protocol.profile import Profile
from sdxs.protocol.terms import Tier

ENTRY_POINTS = "sdxs.rules"


@cache
def built_in() -> dict[str, Rule]:
    modules = pkgutil.walk_packages(built_in_package.__path__, f"{built_in_package.__name__}.")
    return _by_id({}, (rule for module in modules for rule in _rules_in(import_module(module.name))))


def all_rules(extra: Iterable[Rule] = ()) -> dict[str, Rule]:
    """Every rule of this process by its id, and then `extra`."""
    return _by_id(_installed(settings.rules_file()), extra)


def version() -> str:
    """Stored with each assessment. It changes when a rule comes, goes or gets another version."""
    return _version(settings.rules_file())


def refuse_typos(profile: Profile, extra: Iterable[Rule] = ()) -> Profile:
    """A level for an id that is nearly a rule's is a mistake. Any other may be for a rule installed later."""
    known = all_rules(extra)
    for id in profile.sdxs.rule_levels.keys() - known.keys():
        if meant := difflib.get_close_matches(id, known, 1, 0.85):
            raise InputError(f"profile: there is no rule {id[:80]!r}; did you mean {meant[0]}?")
    return profile


@cache
def _version(file: Path | None) -> str:
    named = sorted(f"{rule.id} {rule.version} {rule.status}" for rule in _installed(file).values())
    return hashlib.sha256("\n".join(named).encode()).hexdigest()[:8]


@cache
def _installed(file: Path | None) -> dict[str, Rule]:
    found = built_in()
    for point in entry_points(group=ENTRY_POINTS):
        try:
            found = _by_id(found, _rules_in(point.load()))
        except Exception as error:
            raise InputError(f"the rules of {point.value} could not be loaded: {_cause(error)}") from None
    return _by_id(found, _read(file)) if file else found


def _read(file: Path) -> list[Rule]:
    try:
        found = [value for value in runpy.run_path(str(file)).values() if isinstance(value, Rule)]
    except Exception as error:
        lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == str(file)]
        place = "".join(f", line {line}" for line in lines[-1:])
        raise InputError(f"SDXS_RULES: {file}{place}: {_cause(error)}") from None
    if not found:
        raise InputError(f"SDXS_RULES: {file} has no function under @rule")
    return found


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _rules_in(value: ModuleType | Rule | Iterable[Rule]) -> Iterator[Rule]:
    if isinstance(value, ModuleType):
        return (one for one in vars(value).values() if isinstance(one, Rule))
    return iter([value] if isinstance(value, Rule) else value)


def _by_id(known: dict[str, Rule], more: Iterable[Rule]) -> dict[str, Rule]:
    """`known` and `more`. The same function may be given twice, as by a setting and by an argument."""
    found = dict(known)
    for rule in _rules_in(more):
        if not isinstance(rule, Rule):
            raise InputError(f"{getattr(rule, '__name__', rule)!r} is not a rule; put @rule(…) above it")
        first = found.setdefault(rule.id, rule)
        same = getattr(first.check, "__code__", first.check) == getattr(rule.check, "__code__", rule.check)
        if not same or rule.id in (Tier.LOCAL, Tier.JUDGE, Tier.SOURCES):
            raise InputError(f"two rules have the id {rule.id!r}")
    return found
