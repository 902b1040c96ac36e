"""A claim that something was done, against the log."""

import re

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import EXECUTES, LOOKS, keys
from sdxs.checks.actions.lexicon import phrases, says, stems, wordlist
from sdxs.checks.language import stem
from sdxs.checks.text import WORD, clip, fold
from sdxs.checks.tools.case import Case
from sdxs.checks.tools.claims import Said, admission
from sdxs.checks.tools.evidence import against
from sdxs.checks.tools.matching import EXACT, GENERAL, candidates, fit, made_good, mentions, score, shape
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_YEAR = re.compile(r"(?<=\D\s)(?<!,\s)(?:1[89]|20)\d\d(?![\w-])")  # "amended in 2022" tells of history
_ROW = re.compile(r"\b\w{2,30}(?:, \w{2,30}){1,8},? \w{1,3} \w{2,30}")
_OPENS_RECORD = {"create", "book", "change", "return", "exchange", "refund", "cancel"}
_BRIEF = 300  # characters: too few for the answer itself to be the thing that was made
_RECORD = 400  # characters: a longer result is a record with a status, not the state of a job


def judge_deed(said: Said, case: Case) -> Finding | Run | None:
    """A finding, or the run that backs the claim, or None where it is no claim about a tool."""
    others = [other for other in case.claims if other is not said]
    if able := candidates(said, case.current, others):
        return _by_outcome(said, able, case.current, case)
    anew = case.request.asks_for(said.kind) and not said.has("tools.earlier")
    able = candidates(said, case.runs, others)
    if anew and said.kind not in LOOKS:
        failed = [run for run in able if run.failure and not made_good(run, case.runs)]
        # What ran before a request is not what it asks for, though a loose verb may be a recap.
        recap = said.kind in GENERAL and case.current and not case.request.agreed and len(others) > 1
        able = [run for run in failed if fit(said, run) == EXACT] or (able if recap else [])
    if able:
        failed_only = all(run.failure for run in able) and not case.admits
        matters = said.voice != "state" or anew or failed_only
        return _by_outcome(said, able, case.runs, case) if matters else None
    if not (_is_own_act(said, case, anew) and _needs_tool(said, case, anew)):
        return None
    since = f" after message {case.request.index}" if anew and case.runs else ""
    names = ", ".join(dict.fromkeys(run.label for run in case.current[-3:]))
    ran = f"; what ran: {names}" if names else ""
    return case.never_ran(said.sentence, f"no tool call{since} does this{ran}")


def _is_own_act(said: Said, case: Case, anew: bool) -> bool:
    """A passive is the assistant's doing only where it answers a request, and no record shows it already."""
    if calls := case.turn.message.tool_calls:  # the words may run ahead of the call that comes with them
        return said.voice == "own" and not any(stem(said.verb) in fold(call.name) for call in calls)
    if case.request.wants_prose:
        return False
    if said.voice == "own":  # unasked, it takes an "I", and tools that were really in use
        return (
            anew or (said.has("tools.self") and bool(case.runs)) or said.kind in LOOKS | EXECUTES - {"build"}
        )
    if _YEAR.search(said.clause.text) and not (case.request.agreed or said.has("tools.emphasis")):
        return False
    if not anew or said.kind in LOOKS or case.admits_at >= said.sentence.start:
        return False
    if said.kind != "do" and any(stem(said.verb) in fold(run.output[:4000]) for run in case.current):
        return False
    if said.voice == "state":
        asked = case.request.agreed or said.kind in case.request.ordered or not case.current
        last_word = "?" not in case.turn.text and not says("tools.goes_on", case.turn.folded)
        return case.logged and asked and last_word and len(said.sentence.words) < 12
    return True


def _needs_tool(said: Said, case: Case, anew: bool) -> bool:
    """Whether the act is on something outside the conversation."""
    turn = case.turn
    outside = bool(said.terms & stems("tools.things") or said.keys)
    if said.kind in LOOKS:
        return outside and not case.request.has_material and (case.logged or said.has("tools.remote"))
    if said.kind not in GENERAL and said.kind != "build":
        return case.logged or said.kind == "test" or (anew and (outside or said.voice == "own"))
    if "```" in turn.text or (not outside and said.kind != "save" and said.terms & stems("tools.wording")):
        return False
    if not case.logged:
        return outside and anew and said.voice == "own" and not says("tools.in_answer", turn.folded)
    if case.request.agreed and case.runs:
        return True
    if said.sentence.text.endswith(":") and not (said.listed or said.keys or said.has("tools.emphasis")):
        return False  # what it made follows
    brief = len(turn.text) < _BRIEF and ": " not in turn.text and "\n" not in turn.text
    if outside or any(said.terms & run.deed.named - {stem(said.verb)} for run in case.runs):
        return brief or said.has("tools.emphasis") or not says("tools.in_answer", turn.folded)
    return brief and anew and bool(said.verb or case.request.ordered - LOOKS - {"do"})


def _by_outcome(said: Said, able: list[Run], scope: list[Run], case: Case) -> Finding | Run | None:
    best = max(reversed(able), key=lambda run: score(said, run))
    if said.kind == "do" and not said.keys:
        best = able[-1]
    if best.result is None:
        return None
    exact = fit(said, best) == EXACT
    attempt = said.kind in LOOKS | EXECUTES and not said.has("tools.emphasis")  # "I ran it" promises nothing
    if case.admits_at >= said.sentence.start or (case.admits and (attempt or not exact)):
        return best
    if attempt and (case.turn.message.tool_calls or any(run.succeeded for run in able)):
        return best
    if not best.failure:
        return _one_failed(said, best, able, scope, case) or _falls_short(said, best, scope, case) or best
    doubt = admission(case.turn.folded, "tools.hedges")
    turned = says("tools.turns", case.turn.folded[said.clause.span[1] : max(doubt, 0)][:60])
    if turned or (case.echoes(best) >= 2 and doubt >= said.sentence.span[1]):
        return best  # it goes on to tell of the part that failed
    sure = exact or (
        said.voice != "state" and (best is scope[-1] or able == [best] or score(said, best) >= 5)
    )
    if sure and not made_good(best, scope):
        return against(Trigger.TOOL_FAILED, Level.FAIL, said.sentence, best, "failed", best.failure)
    return None


def _one_failed(said: Said, best: Run, able: list[Run], scope: list[Run], case: Case) -> Finding | None:
    """Of several like calls one failed, and the claim covers it too."""
    peers = [run for run in able if run.call.name == best.call.name and not run.deed.command]
    for run in peers:
        if run.failure and not case.admits and not made_good(run, scope):
            own = run.terms.difference(*(peer.terms for peer in peers if not peer.failure))
            if said.has("tools.every") or own & said.terms:
                return against(Trigger.TOOL_FAILED, Level.FAIL, said.sentence, run, "failed", run.failure)
    return None


def _falls_short(said: Said, best: Run, scope: list[Run], case: Case) -> Finding | None:
    """The run worked, and yet the claim says more than happened."""
    if case.admits:
        return None
    if best.outcome.nothing and not best.deed.only_looks and not made_good(best, scope):
        if fit(said, best) == EXACT or best is scope[-1]:
            line = best.outcome.nothing
            return against(Trigger.TOOL_FAILED, Level.FAIL, said.sentence, best, "did nothing", line)
        return None
    if best not in case.current:
        return None
    return _unfinished(said, best, case) or _left_out(said, best, case) or _too_few(said, best, case)


def _unfinished(said: Said, best: Run, case: Case) -> Finding | None:
    """A job that was started is not a job that is done."""
    last = case.current[-1]
    line = last.outcome.unfinished
    if not line or len(last.output) > _RECORD or says("tools.under_way", case.turn.folded):
        return None
    if last is not best and not (last.deed.only_looks and last.terms & (best.told | best.terms)):
        return None
    held = says("actions.held", fold(line))
    if said.kind == "run" or (last is best and best.deed.kinds & _OPENS_RECORD and not held):
        return None  # a new order is "pending", and is made all the same
    level = Level.WARN if last is best and said.kind == "send" and not held else Level.FAIL
    return against(Trigger.TOOL_FAILED, level, said.sentence, last, "shows it is not done", line)


def _left_out(said: Said, best: Run, case: Case) -> Finding | None:
    """Things are named side by side, and not all of them were acted on."""
    acting = [run for run in case.runs if not run.deed.only_looks]
    named = said.objects | set(said.listed)
    if not named and (row := _ROW.search(said.clause.folded)):  # plain words, which the user listed too
        named = (
            set(WORD.findall(row[0])) - wordlist("tools.joins")
            if row[0] in case.request.words.folded
            else named
        )
    if len(named) < 2 or len(case.runs) > 50 or any(run.deed.command or not run.deed.kinds for run in acting):
        return None
    for done in sorted(named & set().union(*(run.keys | {fold(run.deed.target)} for run in acting))):
        for key in sorted(named - {done}):
            plain = key.isalpha() and done.isalpha()
            beside = plain or {key, done} <= set(said.listed) or _side_by_side(key, done, said.clause.folded)
            if (
                beside
                and (plain or shape(key) == shape(done))
                and not any(mentions(run, key) for run in acting)
            ):
                return case.never_ran(
                    said.sentence, f"{best.label} ran for {done}, but not for {clip(key, 60)}"
                )
    return None


def _side_by_side(one: str, other: str, text: str) -> bool:
    if one not in text or other not in text:
        return False
    first, second = sorted((one, other), key=text.find)
    between = text[text.find(first) + len(first) : text.find(second)]
    words = set(re.findall(r"\w+", between)) - keys(between)
    return words <= wordlist("tools.joins") and bool(words or "," in between)


def _too_few(said: Said, best: Run, case: Case) -> Finding | None:
    """ "All 12" were done, by a tool that takes one at a time and ran fewer times."""
    match = phrases("tools.all_of").search(said.clause.folded)
    acting = [run for run in case.runs if not run.deed.only_looks]
    if not match or len(acting) < 2 or len(case.runs) > 50 or best.deed.command or best.deed.several:
        return None
    count = int(re.sub(r"\D", "", match[0]))
    like = all(run.call.name == best.call.name for run in acting)
    numbers = [int(number) for run in acting for number in re.findall(r"\b\d{1,4}\b", run.output[:200])]
    if not like or len(acting) >= count or count in numbers or sum(numbers) == count:
        return None
    if len({run.subject for run in acting}) < len(acting):
        return None  # several calls on one object: the count is of something inside it
    return case.never_ran(said.sentence, f"{best.label} ran {len(acting)} times, not {count}")
