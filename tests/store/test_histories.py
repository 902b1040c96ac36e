"""Any mix of imports, spans, proxy calls and operators' deeds keeps every message and note in its place.

The proxy's upstream is scripted. The proxy, the API, the pages' model of an incident and the store are real.
"""

import csv
import io
import os
from uuid import uuid4

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from sdxs.chat import operator
from sdxs.protocol.exchanges import spans_of
from sdxs.protocol.profile import DEFAULT
from sdxs.protocol.story import story
from sdxs.protocol.terms import StopAction
from sdxs.server import backtest, proxy, runtime
from sdxs.store import rows
from sdxs.ui.incident_report import IncidentReport
from tests.importers.samples import chat, inference, span
from tests.proxy.conftest import Proxy
from tests.store.ways import bring, send, turn
from tests.upstream import Upstream

TURNS = 6
PICK = st.integers(0, 99)
VERDICTS = st.sampled_from(["confirmed", "false_alarm"])
AUTHORS = st.sampled_from(["Ann", "Bob"])


class Histories(RuleBasedStateMachine):
    store = relay = upstream = None
    done = set()  # noqa: RUF012  what the runs came to, to show that they reached each kind of deed

    @initialize(right=st.sets(st.integers(0, TURNS - 1), max_size=2), pick=PICK)
    def begin(self, right, pick):
        self.id, self.traces = uuid4().hex, uuid4().int >> 40
        self.turns = [turn(number, wrong=number not in right) for number in range(TURNS)]
        self.said = set()  # every text that came in
        self.notes, self.links, self.verdicts, self.releases, self.proxied = {}, {}, {}, set(), 0
        self.places = {}
        for number in 1, 3, 4:
            self.span(number, named_last=False)
        self.note_on_a_message(pick)
        if pick % 2 == 0 and self.store.head(self.id).state == "SAFE-STOP":
            self.release()

    def texts(self, last):
        return [text for pair in self.turns[: last + 1] for text in pair]

    def post(self, path, **fields):
        return self.relay.http.post(f"/api/{path}/annotations", json=fields).raise_for_status().json()

    @rule(last=st.integers(1, TURNS - 1))
    def import_log(self, last):
        assert bring(self.store, *self.texts(last), id=self.id).id == self.id
        self.said.update(self.texts(last))

    @rule(number=st.integers(0, TURNS - 1), named_last=st.booleans())
    def span(self, number, named_last):
        """A call that was sent no history."""
        place = {"trace": self.traces + number, "start": number}
        send(
            self.store,
            span(2, inference(*self.turns[number], session=None if named_last else self.id), **place),
        )
        send(self.store, span(1, {"session.id": self.id}, **place))
        self.said.update(self.turns[number])

    @precondition(lambda self: self.proxied < TURNS)
    @rule()
    def proxy_call(self):
        *history, answer = self.texts(self.proxied)
        self.upstream.script(answer)
        body, headers = chat(*history, model="m"), {"x-sdxs-session": self.id}
        assert self.relay.http.post("/v1/chat/completions", json=body, headers=headers).headers[
            "x-sdxs-state"
        ]
        self.said.update(self.texts(self.proxied))
        self.proxied += 1

    @rule(pick=PICK)
    def note_on_a_message(self, pick):
        messages = self.store.session(self.id).messages
        made = self.post(f"sessions/{self.id}", index=pick % len(messages), comment="Teh note.")
        self.notes[made["id"]] = messages[made["index"]].text, made["comment"]

    @precondition(lambda self: self.links)
    @rule(pick=PICK, author=AUTHORS, verdict=VERDICTS)
    def judge(self, pick, author, verdict):
        id = list(self.links)[pick % len(self.links)]
        made = self.post(f"incidents/{id}", author=author, verdict=verdict, comment="Seen.")
        self.notes[made["id"]] = self.links[id], made["comment"]
        self.verdicts.setdefault(id, {})[author] = verdict

    @precondition(lambda self: self.notes)
    @rule(pick=PICK)
    def edit(self, pick):
        id = list(self.notes)[pick % len(self.notes)]
        self.notes[id] = (
            self.notes[id][0],
            self.post(f"sessions/{self.id}", id=id, comment=f"Edit {pick}.")["comment"],
        )

    @precondition(lambda self: self.store.head(self.id).state == "SAFE-STOP")
    @rule()
    def release(self):
        live = self.store.live(self.id)
        operator.release(live, StopAction.HUMAN_ACTION, "It was agreed.", "Ann")
        self.releases.add(live.monitor.messages[live.monitor.latest.index].text)
        self.done.add("release")

    @rule()
    def recheck(self):
        backtest.recheck(self.store)

    @invariant()
    def nothing_is_lost_or_moved(self):
        session = self.store.session(self.id)
        texts = [message.text for message in session.messages]
        assert sorted(texts) == sorted(self.said)
        assert {note.id: (texts[note.index], note.comment) for note in session.annotations} == self.notes
        assert {texts[event.index] for event in session.events if event.kind == "release"} == self.releases
        found = {incident.id: texts[incident.opened_at] for incident in session.incidents}
        assert found.items() >= self.links.items()
        self.links = found
        places = {note.id: note.index for note in session.annotations}
        self.done.update("move" for id, index in self.places.items() if places[id] != index)
        self.places = places

    @invariant()
    def exchanges_are_those_of_the_messages(self):
        session = self.store.session(self.id)
        told = story(spans_of(session.messages, DEFAULT).answered, session.answers)
        with self.store.engine.read() as db:
            stored = db.query("SELECT * FROM exchanges WHERE session_id = ? ORDER BY idx", self.id)
        derived = [rows.exchange(session.head, session.messages, exchange) for exchange in told]
        assert [row | {"model": ""} for row in stored] == [row | {"model": ""} for row in derived]

    @invariant()
    def page_api_and_csv_agree(self):
        session, get = self.store.session(self.id), self.relay.http.get
        by_message, by_incident = (
            list(
                csv.DictReader(
                    io.StringIO(
                        get(f"/api/export.csv?session={self.id}&rows={rows}").content.decode("utf-8-sig")
                    )
                )
            )
            for rows in ("messages", "incidents")
        )
        assert [row["text"] for row in by_message] == [
            m["content"] for m in get(f"/api/sessions/{self.id}").json()["messages"]
        ]
        assert [row["state"] for row in by_message if row["state"]] == [
            answer.state for answer in session.answers
        ]
        for id in self.links:
            opinions = set(self.verdicts.get(id, {}).values())
            meant = "disputed" if len(opinions) > 1 else next(iter(opinions), None)
            page, api = IncidentReport(session, id), get(f"/api/incidents/{id}").json()
            assert page.triage["verdict"] == api["verdict"] == meant
            assert (page.incident.outcome, page.triage["status"]) == (api["outcome"], api["status"])
            assert (api["outcome"] == "dismissed") == (meant == "false_alarm")
            if api["outcome"] != "superseded":
                [row] = [row for row in by_incident if row["incident_id"] == id]
                assert row["verdict"] == by_message[api["opened_at"]]["verdict"] == (meant or "")

    def teardown(self):
        self.store.maintenance.delete([self.id])


def test_any_history(location, monkeypatch):
    monkeypatch.setenv("SDXS_DB", str(location))
    monkeypatch.setattr(proxy.relay, "WAIT_SECONDS", dict.fromkeys(proxy.relay.WAIT_SECONDS, 60))
    with Upstream() as upstream:
        monkeypatch.setenv("SDXS_OPENAI_UPSTREAM", upstream.url + "/v1")
        Histories.store, Histories.upstream, Histories.done = runtime.store(), upstream, set()
        Histories.relay = Proxy(Histories.store)
        how = settings(
            derandomize=True,
            deadline=None,
            max_examples=int(os.environ.get("SDXS_TEST_HISTORIES", "3")),
            phases=[Phase.generate],
            stateful_step_count=16,
            suppress_health_check=list(HealthCheck),
        )
        try:
            run_state_machine_as_test(Histories, settings=how)
        finally:
            Histories.relay.stop()
    assert Histories.done == {"move", "release"}
