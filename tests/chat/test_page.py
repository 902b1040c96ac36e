"""The playground page, run without a browser."""

import threading

import pytest

from sdxs.chat.providers import ModelChoice
from sdxs.server import turns
from sdxs.server.access import Member
from sdxs.server.runtime import process
from sdxs.ui import request
from sdxs.ui.playground.session import PlaygroundSession, Setup
from tests.ui.test_pages import named, opened, text
from tests.upstream import Reply, Upstream

MARKUP = "![x](http://127.0.0.1:9/x.png) <b>bold</b>"


def settled(app):
    for thread in threading.enumerate():
        if thread.name == "playground":
            thread.join()
    return app.run()


def drilled(name):
    return settled(opened("playground").button(key=f"run_{name}").click().run())


def tab(app, name):
    app.session_state["panel"] = name
    return app.run()


def desk_of(app):
    id = app.query_params["id"]
    return PlaygroundSession(id if isinstance(id, str) else id[0])


def test_each_tab_tells_of_a_recovered_drill(store):
    app = drilled("sources")
    assert "UNSTABLE" in text(app)
    app = settled(named(app.button, "Send the feedback").click().run())
    assert "The answer that failed" in text(tab(app, "Attempts"))
    gate = text(tab(app, "Claims"))
    assert "Fact Sick days fell" in gate and "Needs a source 10.5555" in gate
    assert "Pollution" in text(tab(app, "Context"))
    assert "Critical 0" in text(tab(app, "Audit"))
    app = named(tab(app, "Attempts").button, "Go on from message 4").click().run()
    assert "Chosen" in text(tab(app, "Attempts"))


def test_the_brief_recovers_the_drill_that_is_rejected_twice(store):
    app = drilled("rejected")
    assert "Already tried, without success" in text(app)
    app = settled(named(app.button, "Start afresh from the brief").click().run())
    assert "The user accepted message 6, so the incident is corrected" in text(app)


def test_the_switch_mends_a_tool_and_an_edited_anchor_is_kept(store):
    app = tab(drilled("tool"), "Anchor")
    named(app.text_input, "A further constraint").set_value("Amounts are in euros.")
    app.session_state["panel"] = "Anchor"
    named(app.button, "Save the anchor").click().run()
    assert desk_of(app).live.monitor.anchor[-1].text == "Amounts are in euros."
    tab(app, "Tools and files").toggle(key="break_write_file").set_value(False).run()
    app = settled(named(app.button, "Send the feedback").click().run())
    assert desk_of(app).live.monitor.state == "STABLE"
    assert b"810" in desk_of(app).folder.read("invoice.txt")


@pytest.mark.parametrize("query", [{"id": "../x"}, {"id": "play-0123456789abcdef"}, {"fork": "none"}])
def test_an_unknown_id_gets_a_helpful_page(store, query):
    assert "There is no such" in text(opened("playground", **query))


def test_a_missing_key_is_named_and_what_was_typed_is_kept(store):
    playground = PlaygroundSession.create(Setup(model=ModelChoice(name="m")))
    app = opened("playground", id=playground.id).chat_input[0].set_value("Hello").run()
    assert "Not sent: key" in text(app)
    assert not playground.live.monitor.messages and not turns.current(playground.id)


def test_the_profiles_oracles_hold_and_model_text_reaches_no_markdown(store):
    profile = store.profiles.active().load({"sdxs": {"oracles": [{"kind": "text", "value": "Oslo"}]}})
    store.profiles.save(profile, "Ada", activate=True)
    with Upstream(MARKUP) as server:
        playground = PlaygroundSession.create(
            Setup(model=ModelChoice(provider="compatible", name=MARKUP, address=f"{server.url}/v1"))
        )
        app = settled(opened("playground", id=playground.id).chat_input[0].set_value(MARKUP).run())
    assert 'must contain "Oslo"' in text(app)
    for name in ("Anchor", "Context", "Oracles", "Audit"):
        assert "<b>bold</b>" in text(tab(app, name))
        assert not [e for e in (*app.markdown, *app.caption) if "x.png" in e.value]
        assert not [e for e in (*app.button, *app.text_input, *app.text_area) if "x.png" in e.label]


def test_a_key_typed_by_one_member_is_not_used_for_another(store, monkeypatch):
    with Upstream() as server:
        monkeypatch.setattr(request, "member", lambda: Member("Ada", "admin"))
        app = opened("playground")
        app.session_state["new_provider"] = "compatible"
        app.run()
        for label, value in (("Address", f"{server.url}/v1"), ("Model", "m"), ("API key", "adas-key")):
            named(app.text_input, label).set_value(value)
        id = desk_of(named(app.button, "Start the chat").click().run()).id
        for member in (Member("Ada", "admin"), Member("Bo", "operator")):
            monkeypatch.setattr(request, "member", lambda member=member: member)
            settled(opened("playground", id=id).chat_input[0].set_value(f"I am {member.name}").run())
    assert ["adas-key" in sent.headers["authorization"] for sent in server.requests] == [True, False]


def picked(provider):
    return named(opened("playground").selectbox, "Provider").set_value(provider).run()


def test_a_presets_models_are_listed_once_it_has_a_key_and_the_choice_is_remembered(store, monkeypatch):
    with Upstream(models=["models/gemini-3-pro", "models/gemini-embedding"]) as server:
        app = picked("gemini")
        assert "Gemini needs one" in text(named(app.button, "Start the chat").click().run())
        monkeypatch.setenv("SDXS_GEMINI_UPSTREAM", f"{server.url}/v1")
        named(app.text_input, "API key").set_value("typed-key").run()
        assert named(app.selectbox, "Model").options == ["gemini-3-pro"]
        named(app.selectbox, "Model").set_value("gemini-3-pro").run()
        assert store.options.get("playground_model") is None and "typed-key" not in process.keys.values()
        id = desk_of(named(app.button, "Start the chat").click().run()).id
        settled(opened("playground", id=id).chat_input[0].set_value("Hello").run())
        assert named(opened("playground").selectbox, "Model").value == "gemini-3-pro"
    sent = (*server.listings, *server.requests)
    assert [request.headers["authorization"] for request in sent] == ["Bearer typed-key"] * 2


def test_a_server_that_lists_nothing_or_fails_leaves_the_name_to_be_typed(store, monkeypatch):
    with Upstream(models=Reply(MARKUP, status=500)) as server:
        monkeypatch.setenv("SDXS_OLLAMA_UPSTREAM", server.url)
        app = picked("ollama")
        assert "The provider failed" in text(app) and not [e for e in app.markdown if "x.png" in e.value]
        named(app.text_input, "Model").set_value("qwen3:8b")
        playground = desk_of(named(app.button, "Start the chat").click().run())
    assert playground.setup.model == ModelChoice(provider="ollama", name="qwen3:8b")


def test_a_typed_key_does_not_follow_a_change_of_address(store):
    with Upstream() as one, Upstream() as other:
        app = picked("compatible")
        for label, value in (
            ("API key", "for-one"),
            ("Address", one.url + "/v1"),
            ("Address", other.url + "/v1"),
        ):
            named(app.text_input, label).set_value(value).run()
    assert ["for-one" in server.listings[0].headers["authorization"] for server in (one, other)] == [
        True,
        False,
    ]


def test_the_servers_settings_choose_the_model_and_give_its_key(store, monkeypatch):
    with Upstream(models=["other"]) as server:
        for name, value in (("ADDRESS", f"{server.url}/v1"), ("MODEL", "mine"), ("KEY", "set-key")):
            monkeypatch.setenv(f"SDXS_PLAYGROUND_{name}", value)
        monkeypatch.setattr(request, "member", lambda: Member("Bo", "operator"))
        id = desk_of(named(opened("playground").button, "Start the chat").click().run()).id
        settled(opened("playground", id=id).chat_input[0].set_value("Hello").run())
    (sent,) = server.requests
    assert (sent.body["model"], sent.headers["authorization"]) == ("mine", "Bearer set-key")
