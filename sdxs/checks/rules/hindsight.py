"""Turns a rejection or an admission into a finding on the answer that it refutes."""

from sdxs.checks.analysis.hindsight import features, model
from sdxs.checks.analysis.text import Passage, Turn
from sdxs.checks.rule import Answer, Fault, Outcomes, SessionState, rule
from sdxs.protocol.results import ADMITTED, REJECTED
from sdxs.protocol.terms import Level, Trigger

_QUOTED = 300  # characters
_SENTENCES = 40  # that are weighed for a quote


@rule(
    REJECTED, trigger=Trigger.UNSUPPORTED, title="The user's next message rejects the answer", when="reaction"
)
def rejected(answer: Answer, session: SessionState) -> Outcomes:
    weighed, reaction = session.weighed, session.exchange.reaction
    if weighed.level and not weighed.conceded:
        said = "the user said" if weighed.level is Level.FAIL else "the user may be rejecting it"
        yield _fault(answer, session, said, reaction, _complaint(reaction))


@rule(
    ADMITTED,
    trigger=Trigger.UNSUPPORTED,
    title="The assistant concedes a fault after the user's next message",
    when="reaction",
)
def admitted(answer: Answer, session: SessionState) -> Outcomes:
    weighed, reply = session.weighed, session.exchange.reply
    if weighed.level and weighed.conceded and reply:
        yield _fault(answer, session, "the assistant conceded", reply, _concession(reply))


def _fault(answer: Answer, session: SessionState, wanted: str, source: Turn, words: str) -> Fault:
    weighed = session.weighed
    call = "".join(call.arguments[:_QUOTED] or call.name for call in answer.message.tool_calls[:1])
    claim = _claim(answer, session.exchange.reaction) or call
    parts = {"source": source.index, "evidence": words, "trigger": model.trigger(weighed.seen), "tool": None}
    return answer.fault(weighed.level or Level.WARN, claim, wanted, **parts)


def _claim(answer: Turn, reaction: Turn) -> Passage | None:
    """The sentence that claims success and is nearest to what the user speaks of."""
    heard = reaction.part(0, 2000).content
    sentences = [*answer.sentences[:_SENTENCES], *answer.sentences[_SENTENCES:][-_SENTENCES:]]

    def weight(sentence: Passage) -> tuple[bool, float]:
        claims = bool(features.cues("claims", sentence)) and not sentence.text.endswith("?")
        return len(sentence.words) > 2 or claims, 2.5 * claims + min(len(sentence.content & heard), 4)

    best = max(sentences, key=weight, default=answer)
    end = best.span[1]
    if len(best.words) < 3 or best.text.endswith(":"):  # "Done." says what only with the next sentence
        end = next((one.span[1] for one in sentences if one.start >= end), end)
    return answer.part(best.start, min(end, best.start + _QUOTED)) if best.text.strip() else None


def _complaint(reaction: Turn) -> str:
    """A short message whole, or else the sentence or pasted error that says most against the answer."""
    if len(reaction.text) <= _QUOTED:
        return reaction.text.strip()
    prose, pasted = features.split_paste(reaction)
    sentences = prose.sentences[:_SENTENCES]
    scored = [(model.chance("reaction", features.of_words(one)), one.text) for one in sentences]
    scored += [(model.bar("warn"), line.strip()) for line in features.error_lines(pasted)[:1]]
    best = max(scored, key=lambda pair: pair[0], default=(0, reaction.text.strip()))[1]
    if best.endswith(":") and (at := reaction.text.find(best)) >= 0:  # what it leads in is the evidence
        best = reaction.text[at:]
    return best[:_QUOTED]


def _concession(reply: Turn) -> str:
    sentences = reply.sentences[:4]
    owning = [one for one in sentences if features.cues("admits", one)] or sentences[:2]
    return reply.text[sentences[0].start : owning[-1].span[1]][:_QUOTED] if owning else reply.text[:_QUOTED]
