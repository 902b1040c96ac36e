"""The judge on labelled cases and real exchanges, with a live model or with recorded replies.

    python -m benchmarks.judge CORPUS FIELD --provider openai --model NAME
    python -m benchmarks.judge CORPUS FIELD --replies FOLDER

With `--replies`, a server on loopback answers each prompt from `FOLDER/KEY.reply`. Where there is no such
file it saves the prompt as `KEY.prompt`, for someone who sees neither labels nor code to answer.
`--tuning` takes other cases and other owners: those on which the prompt may be worked out.
"""

import argparse
import hashlib
import json
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from benchmarks import field
from sdxs import evaluation
from sdxs.chat.judging import Judge
from sdxs.masking import masked
from sdxs.monitor import assess
from sdxs.protocol.labels import Label
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Finding
from tests.upstream import Reply, Upstream

WEAKEST = "grounds-references instructions-llmbar tools-whowhen instructions-ifbench progress-magentic"
TOKENIZER = "HuggingFaceTB/SmolLM2-360M-Instruct"  # its vocabulary is small, so it counts on the high side


@dataclass(frozen=True)
class Case:
    group: str
    id: str
    messages: tuple[Message, ...]
    label: Label
    weight: float = 1  # how many cases of its kind it stands for


def _drawn(cases: list[Case], faults: int, sound: int, skip: int = 0) -> Iterator[Case]:
    """`skip` passes over so many samples of that size."""
    random.Random(0).shuffle(cases)
    for fail, count in ((True, faults), (False, sound)):
        yield from [case for case in cases if case.label.fail == fail][skip * count :][:count]


def corpus_cases(folder: Path, tuning: bool) -> Iterator[Case]:
    def read(name: str) -> list[Case]:
        rows = evaluation.cases(folder / f"{name}.jsonl")
        return [Case(name, one.id or "", one.messages, label) for one, [label] in rows]

    reports = read("reports" if tuning else "reports-2")
    yield from (replace(c, label=c.label.model_copy(update={"dimension": "ANY"})) for c in reports)
    for name in WEAKEST.split():
        faults = min(10, sum(case.label.fail for case in read(name)))
        drawn = _drawn(read(name), 3, 3, skip=4) if tuning else _drawn(read(name), faults, 20 - faults)
        yield from (replace(case, group="weakest sets") for case in drawn)


def field_cases(folder: Path, tuning: bool) -> Iterator[Case]:
    """Faults are drawn more often than they occur, and are weighted back.

    The first sample of the measured owners served to revise the prompt, so the second one is taken.
    """
    cases, natural = [], Counter[bool]()
    for session in field.sessions(folder):
        own = (hashlib.sha256(session.owner.encode()).digest()[0] % 4 == 0) == tuning
        for start, (end, said) in zip([-1, *session.prompts], session.prompts.items(), strict=False):
            if said["label"] in ("fault", "none"):
                label = Label(fail=said["label"] == "fault", turn=start + 1, until=end)
                natural[label.fail] += 1
                cases += [Case("field", f"{session.id} {end}", session.messages[: end + 9], label)] * own
    counts = {True: 20, False: 40} if tuning else {True: 50, False: 100}
    for case in _drawn(cases, counts[True], counts[False], skip=0 if tuning else 1):
        case = replace(case, weight=natural[case.label.fail] / counts[case.label.fail])
        yield case
        if not tuning:
            yield replace(case, group="field, no next message", messages=case.messages[: case.label.until])


def recorded(folder: Path) -> Callable[[Any], Reply]:
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)

    def answer(request: Any) -> Reply:
        prompt = json.dumps([message["content"] for message in request.body["messages"]], ensure_ascii=False)
        path = folder / f"{hashlib.sha256(prompt.encode()).hexdigest()[:12]}.reply"
        if not path.exists():
            path.with_suffix(".prompt").write_text(prompt, encoding="utf-8")
            return Reply("No reply is recorded.")
        reply = path.read_text(encoding="utf-8")
        read, written = (len(tokenizer.encode(text).ids) for text in ("".join(json.loads(prompt)), reply))
        return Reply(reply, tokens=(read, written))

    return answer


def _counted(case: Case, found: list[tuple[int, Finding]]) -> list[tuple[int, Finding]]:
    """Only the real sessions are labelled by what the person said next."""
    return [(index, finding) for index, finding in found if case.group == "field" or not finding.in_hindsight]


def measure(cases: list[Case], settings: dict[str, Any], misses: bool) -> None:
    judge = Judge(Profile.load({"sdxs": {"judge": settings | {"daily_tokens": 10**9}}}))
    counts: dict[str, Counter[Any]] = {}
    for case in cases:
        monitor, tally = assess(masked(case.messages)), counts.setdefault(case.group, Counter())
        ruled = [(answer.index, finding) for answer in monitor.answers for finding in answer.findings]
        by_rules = any(f.fails and case.label.covers(at, f) for at, f in _counted(case, ruled))
        last = case.label.until or len(case.messages)
        spans = [span for span in judge.due(monitor) if span.reply in range(case.label.turn or 0, last)]
        reviews = [review for _, some in judge.read([(monitor, spans)]) for review in some]
        found = _counted(case, [(one.index, finding) for one in reviews for finding in one.findings])
        own = [finding for index, finding in found if case.label.covers(index, finding)]
        by_judge = any(finding.fails for finding in own)
        tally.update(read=len(spans), errors=sum(bool(one.error) for one in reviews))
        tally.update(tokens=sum(one.tokens for one in reviews if not one.error))
        flags = {"all": True, "rules": by_rules, "judge": by_judge, "both": by_rules or by_judge}
        flags |= {
            "its rejections": any(f.fails and f.in_hindsight for f in own),
            "judge, with WARN": bool(own),
        }
        for who in filter(flags.get, flags):
            tally[who, case.label.fail] += 1
            tally[who, case.label.fail, "weighted"] += round(case.weight * 1000)
        if misses and by_judge != case.label.fail:
            said = [f"{f.level} {f.rule} {f.trigger}: {f.expected[:150]}" for _, f in found]
            print("missed" if case.label.fail else "alarm ", case.group, case.id, case.label.note or "", said)
    for group, tally in counts.items():
        _report(group, tally)


def _report(group: str, tally: Counter[Any]) -> None:
    tokens = tally["tokens"] / max(tally["read"] - tally["errors"], 1)
    print(f"{group}: {tally['read']} exchanges, {tally['errors']} with an error, {tokens:,.0f} tokens each")
    for who in ("rules", "judge", "both", "its rejections", "judge, with WARN"):
        hits, alarms = (tally[who, fail, "weighted"] for fail in (True, False))
        print(
            f"  {who:21} faults {tally[who, True]} of {tally['all', True]}"
            f"  sound {tally[who, False]} of {tally['all', False]}"
            f"  precision {hits / (hits + alarms or 1):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("field", type=Path)
    parser.add_argument("--replies", type=Path)
    for name, default in (("provider", "openai"), ("model", "recorded"), ("address", "")):
        parser.add_argument(f"--{name}", default=default)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list the cases judged wrongly")
    args = parser.parse_args()
    cases = [*corpus_cases(args.corpus, args.tuning), *field_cases(args.field, args.tuning)]
    settings = {"provider": args.provider, "model": args.model, "address": args.address}
    if not args.replies:
        return measure(cases, settings, args.misses)
    args.replies.mkdir(exist_ok=True)
    with Upstream(recorded(args.replies)) as server:
        return measure(
            cases, settings | {"provider": "compatible", "address": f"{server.url}/v1"}, args.misses
        )


if __name__ == "__main__":
    main()
