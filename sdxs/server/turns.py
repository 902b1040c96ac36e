"""Runs each playground turn in a thread, so that a click or a reload neither repeats nor loses one."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass

from sdxs.chat.loop import Loop, Reply
from sdxs.errors import InputError, SdxsError
from sdxs.masking import mask
from sdxs.server.runtime import process

_log = logging.getLogger(__name__)


@dataclass
class RunningTurn:
    cancel: threading.Event
    active: bool = True
    problem: str = ""  # why it ended early
    _place: int = -1  # the index that the answer now arriving will have
    _text: str = ""

    def arriving(self, messages: int) -> str:
        """The part of an answer that has come, while a transcript of that length does not hold it yet."""
        return mask(self._text) if self.active and self._place == messages else ""


def current(session_id: str) -> RunningTurn | None:
    return process.turns.get(session_id)


def busy(session_id: str) -> bool:
    return bool((run := current(session_id)) and run.active)


def start(session_id: str, loop: Loop, turn: Callable[[Loop], Reply]) -> None:
    with process.starting:
        if busy(session_id):
            raise InputError("the model is still answering")
        run = process.turns[session_id] = RunningTurn(loop.cancel)

    def hear(piece: str) -> None:
        if piece:
            run._text += piece
        else:
            run._text, run._place = "", len(loop.monitor.messages)

    def work() -> None:
        try:
            run.problem = turn(loop).ended
        except SdxsError as error:
            run.problem = str(error)
        except Exception as error:
            _log.exception("a playground turn failed")
            run.problem = f"SDX-S failed ({type(error).__name__}); the server's log has the details."
        finally:
            with process.starting:
                run.active = False
                if not run.problem:
                    del process.turns[session_id]

    loop.on_text = hear
    threading.Thread(target=work, name="playground", daemon=True).start()
