"""Exchanges to fit on: real ones, and the model-written, model-labelled ones in `examples/`.

A line there holds the end of an `answer`, the user's next `prompt`, the start of the `reply`, and the `kind`:
a kind of rejection, `accept` or `none`. Each file has voices of its own, and counts as one owner.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import field
from sdxs.checks.analysis.hindsight import features
from sdxs.checks.analysis.hindsight.exchanges import Exchange, Exchanges
from sdxs.checks.analysis.hindsight.features import Features
from sdxs.checks.analysis.hindsight.model import KINDS
from sdxs.checks.analysis.text import Turn
from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import spoken

EXAMPLES = Path(__file__).with_name("examples")


@dataclass
class Sample:
    owner: str
    group: str  # such as "agents-en", or "written-ru-chat"
    session: str
    kind: str
    reaction: Features
    replied: Features | None  # with the reply's features too, if there was one
    text: str
    answer: str
    reply: str

    @property
    def fault(self) -> bool:
        return self.kind in KINDS

    @property
    def written(self) -> bool:
        return self.group.startswith("written")


def _exchanges(messages: Sequence[Message]) -> dict[int, Exchange]:
    log = Exchanges()
    turns = (Turn(index, part) for index, message in enumerate(messages) for part in spoken(message))
    return {exchange.reaction.index: exchange for turn in turns for exchange in log.note(turn)}


def _sample(owner: str, group: str, session: str, kind: str, exchange: Exchange) -> Sample:
    seen = features.of_reaction(exchange)
    replied = seen | features.of_reply(exchange.reply, seen) if exchange.reply else None
    texts = exchange.reaction.text, exchange.words.text, exchange.reply.text if exchange.reply else ""
    return Sample(owner, group, session, kind, seen, replied, *texts)


def real(folder: Path) -> Iterator[Sample]:
    """Those labelled `unclear` are not scored, and only tell which sessions are calm."""
    for session in field.sessions(folder):
        for index, exchange in _exchanges(session.messages).items():
            if (label := session.prompts.get(index)) and label["label"] != "first":
                yield _sample(
                    session.owner, session.group, session.id, label.get("kind") or label["label"], exchange
                )


def written() -> Iterator[Sample]:
    for path in sorted(EXAMPLES.glob("*.jsonl")):
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            said = zip(
                ("assistant", "user", "assistant"), (row["answer"], row["prompt"], row["reply"]), strict=True
            )
            messages = [Message.model_validate({"role": role, "text": text}) for role, text in said]
            group = f"written-{path.stem.rpartition('-')[0]}"
            yield _sample(path.stem, group, path.stem, row["kind"], _exchanges(messages)[1])
