"""What a session has established so far. Taking a message in costs the same however long the session is."""

import logging
from collections.abc import Callable
from math import inf

from sdxs.checks.analysis.hindsight.exchanges import Exchange, Exchanges
from sdxs.checks.analysis.hindsight.model import Weighed
from sdxs.checks.analysis.text import Turn, clip, once
from sdxs.checks.state.facts import Facts
from sdxs.checks.state.grounding import Grounding
from sdxs.checks.state.instructions import Instructions
from sdxs.checks.state.records import Records
from sdxs.checks.state.replies import Replies
from sdxs.checks.state.request import UserRequest
from sdxs.checks.state.runs import ActionLog, Run
from sdxs.protocol.messages import Message, OracleResult
from sdxs.protocol.profile import Profile
from sdxs.protocol.recovery import freeze_anchor
from sdxs.protocol.results import AnchorItem
from sdxs.protocol.terms import Dimension

AskOracles = Callable[[str, str], tuple[OracleResult, ...]]  # takes an answer and its language
_log = logging.getLogger(__name__)


class SessionState:
    """The conversation before the answer that is being checked. Rules read it, and never change it."""

    exchange: Exchange  # for a rule that runs on the user's reaction
    weighed: Weighed  # and what the fitted model makes of it

    def __init__(self, profile: Profile, ask_oracles: AskOracles | None = None) -> None:
        self.profile = profile
        self.messages: list[Turn] = []
        self.request = UserRequest(Turn(-1, Message(role="user")))  # the user's latest message
        self.previous: Turn | None = None  # the latest answer
        self.goals: list[Turn] = []  # the user's first request, and the later ones of any substance
        self.prompted = False  # SDX-S has sent a recovery step since the latest answer
        self.unread: dict[Dimension, str] = {}  # those that missed a message since then, and why
        self.log = ActionLog(profile)
        self.facts = Facts()
        self.records = Records()
        self.instructions = Instructions(profile)
        self.grounding = Grounding()
        self.replies = Replies(2 * profile.sdxs.thresholds.loop_repeats + 2)
        self.exchanges = Exchanges()
        self._ask_oracles = ask_oracles
        self._offer = ""  # the latest answer's text, where it has any

    @property
    def runs(self) -> list[Run]:
        """Every tool call so far, with its result if that has come."""
        return self.log.runs

    def note(self, turn: Turn) -> None:
        """Takes in the next message; an answer, once the rules have judged it."""
        if turn.role == "assistant":
            self.previous, self.prompted, self.unread = turn, False, {}
            self._offer = turn.text or self._offer
        elif turn.role == "user":
            self.request = UserRequest(turn, self._offer)
            if not self.goals or len(turn.text) > 20:
                self.goals.append(turn)
        self.prompted |= turn.message.step in ("feedback", "reset")
        self._tell(Dimension.TOOLS, self.log.note, turn)
        self._tell(Dimension.CONTEXT, self.facts.note, turn)
        self._tell(Dimension.CONTEXT, self.records.note, turn)
        self._tell(Dimension.INSTRUCTIONS, self.instructions.note, turn)
        self._tell(Dimension.GROUNDS, self.grounding.note, turn, self.log.fresh)
        self._tell(Dimension.PROGRESS, self.replies.note, turn, self.log.fresh)
        self.messages.append(turn)

    def _tell(self, dimension: Dimension, note: Callable[..., None], *news: object) -> None:
        try:
            note(*news)
        except Exception as error:  # it greys its own light at the next answer, and stops nothing else
            _log.error("a message could not be read for %s", dimension, exc_info=error)
            self.unread[dimension] = f"Reading an earlier message failed ({type(error).__name__})"

    def anchor(self, before: int | None = None) -> tuple[AnchorItem, ...]:
        """The task as it stands, or as much of that as was said before a message."""
        end = inf if before is None else before
        latest = next((turn for turn in reversed(self.goals) if turn.index < end), None)
        items = [
            AnchorItem(kind="goal", text=clip(turn.text, 300), source=turn.index)
            for turn in filter(None, (*self.goals[:1], latest))
        ]
        items += [*self.facts.anchor(), *self.instructions.anchor()]
        return freeze_anchor([item for item in items if item.text and (item.source or 0) < end])

    @once
    def oracle_results(self, answer: Turn) -> tuple[OracleResult, ...]:
        """The profile's oracles are asked here. A session's own were asked when the answer arrived."""
        ask = self._ask_oracles if answer.hands_back else None
        asked = ask(answer.text, self.request.language) if ask else ()
        return tuple(dict.fromkeys((*asked, *answer.message.oracles)))
