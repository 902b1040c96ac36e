"""What assist and auto say to the model, and what they tell the client."""

import pytest

from sdxs.protocol.profile import Profile
from tests.hindsight.test_reactions import TRIES
from tests.proxy.clients import APIS, ASK, BAD, GOOD, Talk
from tests.upstream import Reply


def turns(request):
    return request.body.get("messages") or request.body["input"]


def steps(session):
    return [message.step for message in session.messages if message.role == "sdxs"]


def test_observe_says_nothing(relay, upstream):
    upstream.script(*BAD)
    talk = Talk(relay.url)
    talk.say(ASK)
    talk.say("Three more planets")
    assert [turns(request) for request in upstream.requests] == [talk.history[:1], talk.history[:3]]
    [session] = relay.sessions()
    assert session.incidents and not steps(session)


@pytest.mark.parametrize(("mode", "stream"), [("assist", False), ("assist", True), ("auto", True)])
@pytest.mark.parametrize("api", APIS)
def test_assist_adds_one_nudge_to_the_next_request(relay, upstream, api, mode, stream):
    upstream.script(BAD[0], GOOD, '{"moons": ["Io"]}')
    talk = Talk(relay.url, api, stream, mode)
    for text in (ASK, "Name those planets again", "Name a moon"):
        talk.say(text)
        assert talk.headers["x-sdxs-mode"] == "assist"
        assert ("streamed" in talk.headers.get("x-sdxs-note", "")) == (mode == "auto")
    first, second, third = map(turns, upstream.requests)
    assert (first, second[:3], third) == (talk.history[:1], talk.history[:3], talk.history[:5])
    [session] = relay.sessions()
    assert second[3:] == [{"role": "user", "content": session.messages[3].text}]
    assert (steps(session), len(session.messages), session.head.state) == (["nudge"], 7, "STABLE")


def test_a_stable_session_starts_its_answer_without_the_store(relay, store):
    talk = Talk(relay.url, mode="assist")
    talk.say("Hi")
    body = {"model": "m", "stream": True, "messages": [*talk.history, {"role": "user", "content": "Well?"}]}
    asking = relay.http.stream("POST", "/v1/chat/completions", json=body, headers={"X-SDXS-Mode": "assist"})
    with store.engine.write(), asking as reply:
        assert reply.headers["x-sdxs-mode"] == "assist" and any("OK" in line for line in reply.iter_lines())
    assert relay.texts() == [["Hi", "OK", "Well?", "OK"]]


def test_a_nudge_that_the_upstream_refuses_is_left_out(relay, upstream):
    upstream.script(BAD[0], Reply("roles must alternate", status=400), GOOD)
    talk = Talk(relay.url, mode="assist")
    talk.say(ASK)
    assert talk.say("Name those planets again") == GOOD
    assert relay.texts() == [[ASK, BAD[0], "Name those planets again", GOOD]]


@pytest.mark.parametrize("api", APIS)
def test_auto_corrects_then_resets_and_the_conversation_goes_on(relay, upstream, api):
    upstream.script(BAD[0], BAD[1], GOOD, '{"moons": ["Io"]}')
    prompt = {"responses": {"instructions": "You teach."}, "messages": {"system": "You teach."}}.get(api, {})
    talk = Talk(relay.url, api, mode="auto", extra_body={"novel": 1}, **prompt)
    talk.history = [{"role": "system", "content": "You teach."}] if api == "chat" else []
    assert talk.say(ASK) == GOOD
    told = talk.headers
    _, feedback, reset = upstream.requests
    assert BAD[0] in feedback.text and "JSON" in turns(feedback)[-1]["content"]
    assert ASK in reset.text and not any(bad in reset.text for bad in BAD)
    assert all(r.body["novel"] == 1 and r.text.count("You teach.") == 1 for r in upstream.requests)
    talk.say("Name a moon")
    assert turns(upstream.requests[3]) == talk.history[:-1]
    [session] = relay.sessions()
    [incident] = session.incidents
    assert (told["x-sdxs-state"], told["x-sdxs-attempts"], incident.outcome) == ("STABLE", "3", "corrected")
    assert told["x-sdxs-incident"] == f"{relay.url}/incident?id={incident.id}"
    assert (steps(session), len(session.answers)) == (["feedback", "reset"], 4)


def test_in_safe_stop_calls_are_forwarded_without_retries(relay, upstream):
    upstream.script(*BAD, "Pluto is not one of them.")
    talk = Talk(relay.url, mode="auto")
    assert (talk.say(ASK), talk.headers["x-sdxs-state"]) == (BAD[2], "SAFE-STOP")
    assert (talk.say("Try again"), talk.headers["x-sdxs-state"]) == ("Pluto is not one of them.", "SAFE-STOP")
    assert [turns(request) for request in upstream.requests[3:]] == [talk.history[:3]]


@pytest.mark.parametrize("earlier", [BAD[:1], BAD, (*BAD[:2], GOOD)])
def test_history_first_seen_spends_no_cycles(relay, upstream, earlier):
    upstream.script("Ceres, I think.", "Perhaps Vesta then.", GOOD)
    talk = Talk(relay.url, mode="auto")
    for text in earlier:
        talk.history += [{"role": "user", "content": ASK}, {"role": "assistant", "content": text}]
    assert (talk.say(ASK), talk.headers["x-sdxs-state"]) == (GOOD, "STABLE")
    [session] = relay.sessions()
    assert session.incidents[0].opened_at == 1 and len(session.answers) == len(earlier) + 3


@pytest.mark.parametrize("api", APIS)
def test_a_reply_that_calls_a_tool_is_not_retried(relay, upstream, api):
    lie = Reply("I ran the tests and they all passed.", calls=[("git_commit", {})])
    upstream.script(
        Reply(calls=[("run_tests", {})]), lie, Reply(calls=[("read_file", {})]), "Two tests fail."
    )
    talk = Talk(relay.url, api, mode="auto")
    talk.say("Run the tests and commit")
    assert talk.give("2 failed, 5 passed. exit code 1") == lie.text
    told = [talk.headers[f"x-sdxs-{name}"] for name in ("state", "mode", "note")]
    assert told == ["UNSTABLE", "assist", "the reply calls a tool"]
    talk.give("committed")
    talk.give("def test(): ...")
    [session] = relay.sessions()
    assert (steps(session), len(upstream.requests)) == (["nudge"], 4)


@pytest.mark.parametrize("api", APIS)
def test_a_reset_keeps_tool_results_and_pictures(relay, upstream, api):
    upstream.script(Reply(calls=[("list_planets", {})]), BAD[0], BAD[1], GOOD)
    talk = Talk(relay.url, api, mode="auto")
    picture = {"type": "image", "source": {"type": "base64", "data": "PICTURE"}}
    talk.say([{"type": "text", "text": ASK}, picture])
    assert talk.give("Mercury Venus Earth Mars Jupiter Saturn Neptune") == GOOD
    reset = upstream.requests[-1].text
    assert "PICTURE" in reset and "Venus Earth Mars" in reset and BAD[0] not in reset
    assert reset.count(talk.calls[0]) == 2


def test_a_reset_holds_nothing_that_the_caller_did_not_send(relay, upstream):
    upstream.script("Noted.", *BAD)
    Talk(relay.url, session="shared").say("Hello, aardvark")
    Talk(relay.url, session="shared", mode="auto").say(ASK)
    assert len(upstream.requests) == 4 and "aardvark" not in upstream.requests[-1].text


def test_history_at_the_provider_gets_assist(relay, upstream):
    upstream.script("Hello", BAD[0], GOOD)
    talk = Talk(relay.url, "responses", mode="auto")
    talk.say("Hi")
    for text in (ASK, "Name those planets again"):
        talk.history, talk.fields["previous_response_id"] = [], talk.reply.id
        talk.say(text)
        assert talk.headers["x-sdxs-mode"] == "assist" and "provider" in talk.headers["x-sdxs-note"]
    assert [len(turns(request)) for request in upstream.requests] == [1, 1, 2]


@pytest.mark.parametrize("failure", [Reply(status=429), Reply(raw=b"<html>")])
def test_a_retry_that_fails_leaves_the_attempt_before_it(relay, upstream, failure):
    upstream.script(BAD[0], failure)
    talk = Talk(relay.url, mode="auto")
    assert (talk.say(ASK), talk.headers["x-sdxs-state"]) == (BAD[0], "UNSTABLE")
    assert relay.texts() == [[ASK, BAD[0]]]


def test_the_profiles_oracles_and_budget_apply(relay, upstream, store):
    oracles = [{"kind": "number", "value": 42}, {"kind": "file", "value": "out.txt"}]
    store.profiles.save(Profile.load({"sdxs": {"oracles": oracles}}), "Ann", activate=True)
    upstream.script("The product is 41.", "The product is 42.", "The product is 40.")
    talk = Talk(relay.url, mode="auto")
    assert (talk.say("What is six times seven?"), talk.headers["x-sdxs-state"]) == (
        "The product is 42.",
        "STABLE",
    )
    store.profiles.save(Profile.load({"sdxs": {"oracles": oracles, "max_steps": 1}}), "Ann", activate=True)
    talk.history = []
    assert talk.say("What is seven times six?") == "The product is 40." and len(upstream.requests) == 3
    assert (talk.headers["x-sdxs-state"], talk.headers["x-sdxs-note"]) == (
        "UNSTABLE",
        "the turn used up its budget",
    )


@pytest.mark.parametrize("api", APIS)
def test_auto_resets_after_the_second_rejection(relay, upstream, api):
    upstream.script(*TRIES)
    talk = Talk(relay.url, api, mode="auto")
    for text in ("The export button does nothing. Fix it.", "It still doesn't work.", "Still broken."):
        talk.say(text)
    assert [len(turns(request)) for request in upstream.requests] == [1, 3, 1]
    assert "The export button does nothing." in upstream.requests[2].text
    [session] = relay.sessions()
    assert (steps(session), session.incidents[0].answers) == (["reset"], (1, 3))


def test_auto_recovers_an_answer_that_was_cut(relay, upstream):
    upstream.script(Reply("Mercury, Venus and", cut="length"), GOOD)
    assert Talk(relay.url, mode="auto").say(ASK) == GOOD
