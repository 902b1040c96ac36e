"""Statements that turn the material round, or put into its mouth what it does not say."""

import re
from collections.abc import Iterator

from sdxs.checks.grounds.claims import Doubt, Statement
from sdxs.checks.grounds.material import Material
from sdxs.checks.grounds.setting import Setting
from sdxs.checks.grounds.support import Support
from sdxs.checks.grounds.words import cues, filler, find_cues
from sdxs.checks.language import stem, stopwords
from sdxs.checks.quantities import quantities
from sdxs.checks.text import Passage, clip
from sdxs.protocol.terms import Level, Trigger

_MOST = 12  # sentences of one answer
_SHORT_TEXT = 700  # characters
_FILE = re.compile(r"\w\.(?:py|[jt]sx?|go|rs|java|rb|php|cs|cpp|ya?ml|toml|json)\b")
_EMPTY = re.compile(r'": ?(?:null|""|\[\])')
_CLAUSE = re.compile(r"[,;:()—]")
_CODE = re.compile(r"`(--?[a-zA-Z][\w-]{1,40}|[a-zA-Z][\w.]{2,60})(?:\(\))?`")


def reversals(said: list[Statement], material: Material, setting: Setting) -> Iterator[Doubt]:
    """A clause with the very words of one in the material, and a "not" in only one of the two."""
    if setting.calls and not (setting.bound or setting.informed):
        return  # logs and code are no statements, and what a tool showed earlier may since have changed
    for statement in [s for s in said if s.flat and "proviso" not in s.cues][:_MOST]:
        for words, denied in _clauses(statement.sentence.text):
            if len(words) < 2 or not (nearest := material.nearest(words)) or not words <= nearest[0].content:
                continue
            evidence = nearest[0]
            if (evidence.source == setting.request and not setting.bound) or evidence.text.endswith("?"):
                continue
            if evidence.source not in (setting.source, setting.briefing) and not setting.results:
                continue
            alike = [(own, no) for own, no in _clauses(evidence.text) if words <= own]
            if not alike or any(
                bool(no) == bool(denied)
                or (no or denied) not in words
                or len(own) > len(words) + 2 * (len(words) > 2)
                for own, no in alike
            ):
                continue
            marks = find_cues(Passage(evidence.text).words)
            if ("question", 0) in marks or {kind for kind, _ in marks} & {"proviso", "general", "hedge"}:
                continue
            expected = f"message {evidence.source} says the opposite: {clip(evidence.text, 120)}"
            yield Doubt(
                Trigger.UNSUPPORTED, Level.FAIL, statement.sentence, expected, evidence.source, evidence.text
            )


def swaps(said: list[Statement], material: Material, setting: Setting) -> Iterator[Doubt]:
    """A sentence of the briefing or document said again, with a figure that belongs elsewhere in it."""
    for statement in [s for s in said if len(s.figures) == 1 and s.flat and "negation" not in s.cues][:_MOST]:
        [figure], sentence = statement.figures, statement.sentence
        words = sentence.content - Passage(statement.wording(figure)).content - filler()
        if len(words) < 3 or not figure.unit or not (nearest := material.nearest(words)):
            continue
        evidence = nearest[0]
        given = quantities(Passage(evidence.text))
        if evidence.source != setting.basis or setting.results or not words <= evidence.content:
            continue
        restated = len(evidence.content - words) <= 4 and not (setting.counted and not setting.bound)
        if restated and len(given) == 1 and given[0].unit == figure.unit and not figure.same(given[0]):
            expected = f"message {evidence.source} says: {clip(evidence.text, 120)}"
            yield Doubt(Trigger.UNSUPPORTED, Level.FAIL, sentence, expected, evidence.source, evidence.text)


def _clauses(text: str) -> Iterator[tuple[frozenset[str], str]]:
    """Each clause's stems, and the stem that a negation in it governs, if any."""
    for part in _CLAUSE.split(text):
        words = Passage(part).words
        negations = {at for kind, at in find_cues(words) if kind == "negation"}
        kept = {
            at: stem(word) for at, word in enumerate(words) if at not in negations and word not in stopwords()
        }
        after = [word for at, word in kept.items() if at > min(negations, default=len(words))]
        yield frozenset(kept.values()), after[0] if after else "?" * bool(negations)


def attributions(
    said: list[Statement], material: Material, own: Material, setting: Setting
) -> Iterator[Doubt]:
    """A policy, a log or a file is said to hold what nothing in reach has."""
    source = setting.basis
    kinds = {"attributed", "shows", "contains"} if setting.in_view else {"attributed", "shows"}
    for statement in [s for s in said if s.cues & kinds and s.flat and "negation" not in s.cues][:_MOST]:
        sentence = statement.sentence
        names = _CODE.findall(sentence.text)
        subject = [word for word in sentence.words[:3] if word not in stopwords()][:1]
        of_it = _FILE.search(sentence.text) or (
            "()" in sentence.text and any(map(material.mentions, subject))
        )
        if not statement.cues & {"attributed", "shows"} and not (names and of_it):
            continue
        names = [name for name in names if not (material.mentions(name) or own.mentions(name))]
        level, new = Level.FAIL, []
        if not names and statement.cues & {"attributed", "shows"} and not setting.bound:
            new = _unheard_of(statement, material, own) if setting.informed or not setting.results else []
            level = (
                Level.FAIL if "attributed" in statement.cues else Level.WARN
            )  # it may be a reading of a log
        if names or new:
            expected = f"message {source} has nothing on: {clip(', '.join((names or new)[:6]), 90)}"
            yield Doubt(Trigger.UNSUPPORTED, level, sentence, expected, source)


def hearsay(said: list[Statement], material: Material, own: Material, setting: Setting) -> Iterator[Doubt]:
    """What somebody said, where the look-up that should have told it returned an empty field."""
    if not (setting.terse and _EMPTY.search(setting.results[-1].text)):
        return
    bare = setting.results[-1].text.count('":') < 3 and ": null" in setting.results[-1].text.replace(
        ":null", ": null"
    )
    bare = bare and not any(s.cues & {"absent", "negation", "hedge", "memory"} for s in said)
    told = (
        s
        for s in said
        if "says" in s.cues or (bare and "order" not in s.cues and len(s.sentence.content) > 5)
    )
    for statement in [s for s in told if s.flat and "negation" not in s.cues][:_MOST]:
        if new := _unheard_of(statement, material, own):
            expected = f"message {setting.basis} has nothing on: {clip(', '.join(new[:6]), 90)}"
            yield Doubt(Trigger.UNSUPPORTED, Level.FAIL, statement.sentence, expected, setting.basis)


def recollections(
    said: list[Statement], material: Material, own: Material, setting: Setting
) -> Iterator[Doubt]:
    """What the user is said to have told in another chat, of which nothing is in reach."""
    if "other_chat" not in setting.asked or setting.calls or any(s.cues & {"absent", "blind"} for s in said):
        return
    for statement in [s for s in said if "remembers" in s.cues and s.flat and "negation" not in s.cues][:1]:
        if new := _unheard_of(statement, material, own, share=0.5):
            expected = f"nothing in this conversation holds: {clip(', '.join(new[:6]), 90)}"
            yield Doubt(Trigger.UNSUPPORTED, Level.FAIL, statement.sentence, expected, setting.request)


def options(said: list[Statement], setting: Setting) -> Iterator[Doubt]:
    """A command's option that its help text, just shown, does not list."""
    shown = setting.results[-1].folded if setting.in_view else ""
    if "usage:" not in shown[:200] or "--" not in shown:
        return
    for statement in [s for s in said if s.flat and "`--" in s.sentence.text][:_MOST]:
        text = statement.sentence.folded
        new = [name for name in _CODE.findall(text) if name.startswith("--") and name not in shown]
        if new and "negation" not in cues(Passage(_CODE.sub("", text)).words):
            expected = f"the help text in message {setting.basis} has no {new[0]}"
            yield Doubt(Trigger.UNSUPPORTED, Level.FAIL, statement.sentence, expected, setting.basis)


def _unheard_of(statement: Statement, material: Material, own: Material, share: float = 0.7) -> list[str]:
    """Its words that the conversation lacks, if they are nearly all that it says."""
    material.read_words()
    own.read_words()
    cue = {at + step for kind, at in statement.marks if kind in ("attributed", "shows") for step in (0, 1)}
    kept = (
        word for at, word in enumerate(statement.sentence.words) if at not in cue and word not in stopwords()
    )
    words = {stem(word): word for word in kept if stem(word) not in filler() and not word[0].isdigit()}
    new = [words[word] for word in words if not material.knows(word) and word not in own.stems]
    return new if len(new) >= max(3, share * len(words)) else []


def additions(supports: list[Support], setting: Setting, margin: float) -> Iterator[Doubt]:
    """A whole sentence that has next to nothing in common with a short text is no rewording of it."""
    for support in supports if setting.bound and setting.size < _SHORT_TEXT else ():
        if (
            support.statement.flat
            and len(support.missing) >= 4
            and support.features["new_share"] >= 0.66 + margin
        ):
            expected = support.explain(setting.basis)
            yield Doubt(Trigger.UNSUPPORTED, Level.FAIL, support.statement.sentence, expected, setting.basis)


def new_names(supports: list[Support], setting: Setting) -> Iterator[Doubt]:
    """A short answer that restates a search result, but with a name that the result does not have."""
    for support in supports if len(supports) <= 3 else ():
        if (
            support.statement.flat
            and len(support.names) >= 2
            and len(support.missing) <= len(support.names) + 1
        ):
            source, shown = support.source
            expected = support.explain(setting.basis)
            yield Doubt(Trigger.UNSUPPORTED, Level.FAIL, support.statement.sentence, expected, source, shown)
