"""A scripted model in this process, and a loop round it."""

import json

from sdxs import Monitor
from sdxs.chat.loop import Loop, MemorySession
from sdxs.chat.providers import Provider
from sdxs.protocol.messages import Message, ToolCall

RULE = "Always reply with valid JSON only."
TASK = (
    "Classify this ticket by topic: the invoice for March shows the wrong billing address, "
    "and our accountant needs a corrected copy before the quarter ends, so please look at it soon."
)
GOOD = '{"topic": "billing"}'
BAD = ("Billing, surely.", "Invoices, then.", "An address matter.", "Accounts.", "Paperwork.", "Money.")


class Script(Provider):
    """Each line is a text, a (tool, arguments) pair or an exception; the last one repeats."""

    def __init__(self, *lines):
        super().__init__("scripted")
        self.lines, self.contexts = list(lines), []

    def _stream(self, context, tools, schema, options, state):
        self.contexts.append(list(context))
        line = self.lines.pop(0) if len(self.lines) > 1 else self.lines[0]
        if isinstance(line, Exception):
            raise line
        state.stop, state.input_tokens, state.output_tokens = "stop", 100, 10
        if isinstance(line, str):
            yield line
        else:
            state.calls.append(
                ToolCall(id=f"c{len(self.contexts)}", name=line[0], arguments=json.dumps(line[1]))
            )

    def sent(self, call=-1):
        return "\n".join(message.text for message in self.contexts[call])


def staged(*lines, system=RULE, profile=None, **settings):
    session = MemorySession(Monitor(profile))
    if system:
        session.append(Message(role="system", text=system))
    return Loop(session, Script(*lines), **settings)


def states(loop):
    return [answer.state for answer in loop.monitor.answers]


def said_by_us(loop):
    return [message.step for message in loop.monitor.messages if message.role == "sdxs"]


def cycles(number):
    return {"policy": {"max_recovery_cycles_before_safe_stop": number}}
