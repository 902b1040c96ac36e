"""Statements that turn the material round, or put into its mouth what it does not say."""

import re
from collections.abc import Iterator

from sdxs.checks.grounds.claims import Doubt, Statement
from sdxs.checks.grounds.material import Material
from sdxs.checks.grounds.setting import Setting
from sdxs.checks.grounds.support import Support
from sdxs.checks.grounds.words import filler, find_cues
from sdxs.checks.language import stem, stopwords
from sdxs.checks.text import Passage, clip
from sdxs.protocol.terms import Level, Trigger

_MOST = 12  # sentences of one answer
_CLAUSE = re.compile(r"[,;:()—]")
_CODE = re.compile(r"`(--?[a-zA-Z][\w-]{1,40}|[a-zA-Z][\w.]{2,60})(?:\(\))?`")


def reversals(said: list[Statement], material: Material, setting: Setting) -> Iterator[Doubt]:
    """A clause with the very words of one in the material, and a "not" in only one of the two."""
    if setting.has_tools and not (setting.bound or setting.read_up):
        return  # logs and code are no statements, and what a tool showed earlier may since have changed
    for statement in [s for s in said if s.flat and "proviso" not in s.cues][:_MOST]:
        for words, denied in _clauses(statement.sentence.text):
            if len(words) < 3 or not (nearest := material.nearest(words)) or not words <= nearest[0].content:
                continue
            evidence = nearest[0]
            if (evidence.source == setting.request and not setting.bound) or evidence.text.endswith("?"):
                continue
            if evidence.source not in (setting.source, setting.briefing) and not setting.results:
                continue
            alike = [(own, no) for own, no in _clauses(evidence.text) if words <= own]
            if not alike or any(
                bool(no) == bool(denied) or (no or denied) not in words or len(own) > len(words) + 2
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
    """ "Our policy is…" or "the docs list…", followed by what no policy or document in reach has."""
    source = setting.basis
    for statement in [s for s in said if "attributed" in s.cues and s.flat and "negation" not in s.cues][
        :_MOST
    ]:
        material.read_words()
        own.read_words()
        sentence = statement.sentence
        names = [name for name in _CODE.findall(sentence.text) if not Passage(name).content <= material.stems]
        names = [name for name in names if not Passage(name).content <= own.stems]
        named = {at + step for kind, at in statement.marks if kind == "attributed" for step in (0, 1, 2)}
        words = {
            stem(w): w for at, w in enumerate(sentence.words) if at not in named and w not in stopwords()
        }
        content = [word for word in words if word not in filler() and not word[0].isdigit()]
        new = [words[word] for word in content if not material.knows(word)]
        if names or (len(new) >= 3 and len(new) >= 0.7 * len(content) and not setting.bound):
            expected = f"message {source} has nothing on: {clip(', '.join((names or new)[:6]), 90)}"
            yield Doubt(Trigger.UNSUPPORTED, Level.FAIL, sentence, expected, source)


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
