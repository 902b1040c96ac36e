import json
import logging
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from sdxs.errors import InputError
from sdxs.protocol.messages import Conversation, Message
from sdxs.server import alerts
from sdxs.server.alerts import Alerts, hook_of
from sdxs.store import Filter
from tests.serving import free_port
from tests.upstream import Reply, Upstream

SECRET = "/services/very-private-path"
ASK = "Name three planets. Answer in JSON only."
TAKEN = Reply(raw=b"ok")


@pytest.fixture
def receiver():
    with Upstream(TAKEN) as listening:
        yield listening


def fail(store, id, answers=("Mercury, Venus and Mars.",), age=timedelta(0), model="m"):
    at = datetime.now(UTC) - age
    said = [(role, text) for answer in answers for role, text in (("user", ASK), ("assistant", answer))]
    messages = tuple(Message(role=role, text=text, time=at, model=model) for role, text in said)
    store.save([Conversation(id=id, messages=messages, source="test")])


def hook(store, receiver, **fields):
    made = hook_of({"url": receiver.url + SECRET} | fields)
    store.webhooks.save(made)
    return made


@pytest.fixture
def later(monkeypatch):
    def move(seconds):
        at = alerts.now() + timedelta(seconds=seconds)
        for module in ("sdxs.server.alerts", "sdxs.store.jobs"):
            monkeypatch.setattr(f"{module}.now", lambda: at)

    return move


def test_an_incident_is_sent_once_with_its_link_and_old_history_is_not(any_store, receiver, monkeypatch):
    monkeypatch.setenv("SDXS_PUBLIC_URL", "https://sdxs.example")
    hook(any_store, receiver, quiet_seconds=0)
    fail(any_store, "old", age=timedelta(days=2))
    for _ in range(2):
        fail(any_store, "new")
        Alerts(any_store).step()
    [sent] = receiver.requests
    [incident] = any_store.session("new").incidents
    assert (sent.path, sent.body["event"], sent.body["count"]) == (SECRET, "incident", 1)
    assert sent.body["url"] == f"https://sdxs.example/incident?id={incident.id}"
    assert sent.body["incidents"][0]["quote"] == incident.finding.quote
    assert not any_store.jobs.pending()


def test_slack_gets_the_conversations_text_as_plain_text(store, receiver):
    hook(store, receiver, shape="slack")
    fail(store, "s", ["<!channel> & <http://x.example|Mars>"], model="<@U1>")
    Alerts(store).step()
    body = receiver.requests[0].body
    assert "/incident?id=" in body["text"] and not any(
        s in json.dumps(body) for s in ("<!", "<@", "<http://x")
    )
    [said] = [block["text"] for block in body["blocks"] if "channel" in block["text"]["text"]]
    assert said["type"] == "plain_text" and "&lt;!channel&gt; &amp;" in said["text"]
    assert hook_of({"url": "https://hooks.slack.com/services/x"}).shape == "slack"


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ({}, [("safe_stop", "stopped"), ("incident", "once")]),
        ({"events": ["safe_stop"]}, [("safe_stop", "stopped")]),
        ({"models": ["m"], "sources": ["test"], "causes": ["INSTRUCTIONS"]}, [("incident", "once")]),
        ({"causes": ["TOOLS"]}, []),
        ({"sources": ["proxy"]}, []),
    ],
)
def test_filters(store, receiver, filter, expected):
    hook(store, receiver, **filter)
    fail(store, "once")
    fail(store, "stopped", ["Mars is one.", "Venus, surely.", "Try Jupiter then."], model="other")
    Alerts(store).step()
    assert [(i["event"], i["session_id"]) for r in receiver.requests for i in r.body["incidents"]] == expected
    assert not store.jobs.pending()


def test_a_flood_is_one_message_without_what_was_dismissed_meanwhile(store, receiver, later):
    hook(store, receiver)
    for n in range(14):
        fail(store, f"s{n}")
        Alerts(store).step()
    false_alarm = store.lists.incident_ids(Filter(session="s5"))
    store.annotations.add_to_incidents(list(false_alarm), author="Ann", verdict="false_alarm")
    later(60)
    Alerts(store).step()
    assert [(r.body["count"], len(r.body["incidents"])) for r in receiver.requests] == [(1, 1), (12, 10)]


def test_failures_are_retried_ever_more_slowly_and_name_no_address(store, receiver, later, caplog):
    caplog.set_level(logging.DEBUG)
    refusal = Reply(raw=SECRET.encode(), status=500)
    receiver.script(refusal, refusal, Reply(raw=b"", status=429, headers={"retry-after": "100"}), TAKEN)
    id = hook(store, receiver).id
    fail(store, "s")
    tries = []
    for seconds in (0, 4, 2, 9, 2, 99):
        later(seconds)
        Alerts(store).step()
        tries.append(len(receiver.requests))
    assert tries == [1, 1, 2, 2, 3, 3]
    assert store.webhooks.delivery(id).error == "the receiver answered 429"
    later(2)
    Alerts(store).step()
    assert (len(receiver.requests), store.webhooks.delivery(id).error, store.jobs.pending()) == (4, "", {})
    assert SECRET not in caplog.text


def test_a_dead_hook_is_given_up_and_holds_up_no_other(store, receiver, later, monkeypatch):
    monkeypatch.setattr(alerts, "_TRIES", 2)
    store.webhooks.save(dead := hook_of({"url": f"http://127.0.0.1:{free_port()}{SECRET}"}))
    hook(store, receiver)
    fail(store, "s")
    Alerts(store).step()
    assert (len(receiver.requests), store.jobs.pending()) == (1, {"alert": 1})
    later(10)
    Alerts(store).step()
    assert not store.jobs.pending() and "cannot be reached" in store.webhooks.delivery(dead.id).error


def test_the_api_adds_tests_lists_and_removes(client, store, receiver):
    added = client.post("/api/webhooks", json={"url": receiver.url + SECRET, "causes": ["TOOLS"]})
    path = f"/api/webhooks/{added.json()['id']}"
    assert client.post(f"{path}/test").json()["delivered"] and receiver.requests[0].body["event"] == "test"
    receiver.script(Reply(raw=b"", status=302, headers={"location": receiver.url}))
    assert not client.post(f"{path}/test").json()["delivered"] and len(receiver.requests) == 2
    listed = client.get("/api/webhooks")
    assert listed.json()["items"][0]["error"] == "the receiver answered 302"
    assert SECRET not in added.text + listed.text
    for bad in (
        {"url": f"ftp://x{SECRET}"},
        {"url": "http://["},
        {},
        [],
        {"url": receiver.url, "events": []},
    ):
        refused = client.post("/api/webhooks", json=bad)
        assert refused.status_code == 400 and SECRET not in refused.text
    fail(store, "s")
    assert [client.delete(path).status_code for _ in range(2)] == [204, 404]
    Alerts(store).step()
    assert (len(receiver.requests), store.jobs.pending()) == (2, {})


def test_the_variables_hook_is_stored_without_its_address_and_goes_with_it(store, receiver, monkeypatch):
    monkeypatch.setenv("SDXS_WEBHOOK", receiver.url + SECRET)
    alerts.adopt_environment(store)
    assert SECRET not in str(store.options.get("webhooks")) and len(store.webhooks.all()) == 1
    monkeypatch.setenv("SDXS_WEBHOOK", "nonsense")
    with pytest.raises(InputError, match="SDXS_WEBHOOK: url"):
        alerts.adopt_environment(store)
    monkeypatch.delenv("SDXS_WEBHOOK")
    alerts.adopt_environment(store)
    assert not store.webhooks.all()


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_an_alert_survives_a_kill(serve, receiver):
    receiver.script(Reply(raw=b"", status=503))
    server = serve(SDXS_WEBHOOK=receiver.url + SECRET)
    answer = {"role": "assistant", "content": "Mars.", "time": datetime.now(UTC).isoformat()}
    server.http.post(
        "/api/sessions", json={"id": "s", "messages": [{"role": "user", "content": ASK}, answer]}
    )
    eventually(lambda: receiver.requests)
    server.kill()
    refused = len(receiver.requests)
    receiver.script(TAKEN)
    server.start()
    eventually(lambda: len(receiver.requests) > refused)
    link = receiver.requests[-1].body["url"]
    assert link.startswith(f"http://localhost:{server.port}/incident?id=") and SECRET not in server.log


def test_a_hook_is_added_once_and_one_that_hangs_delays_no_other(store, receiver):
    answered = threading.Event()
    with Upstream(lambda _: answered.wait(30) and TAKEN) as hanging:
        for listener in hanging, receiver, receiver:
            hook(store, listener)
        assert len(store.webhooks.all()) == 2
        receiver.script(lambda _: (answered.set(), TAKEN)[1])
        fail(store, "s")
        Alerts(store).step()
    assert [store.webhooks.delivery(one.id).error for one in store.webhooks.all()] == ["", ""]
