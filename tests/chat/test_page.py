"""The playground page, run without a browser."""

import threading

import pytest

from sdxs.server.access import Member
from sdxs.ui import visit
from sdxs.ui.playground import runs
from sdxs.ui.playground.desk import Desk, Model, Setup
from tests.ui.test_pages import named, opened, text
from tests.upstream import Upstream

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
    return Desk(id if isinstance(id, str) else id[0])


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
    desk = Desk.create(Setup(model=Model(name="m")))
    app = opened("playground", id=desk.id).chat_input[0].set_value("Hello").run()
    assert "Not sent: key" in text(app)
    assert not desk.live.monitor.messages and not runs.current(desk.id)


def test_the_profiles_oracles_hold_and_model_text_reaches_no_markdown(store):
    profile = store.profiles.active().load({"sdxs": {"oracles": [{"kind": "text", "value": "Oslo"}]}})
    store.profiles.save(profile, "Ada", activate=True)
    with Upstream(MARKUP) as server:
        desk = Desk.create(Setup(model=Model(provider="compatible", name=MARKUP, address=f"{server.url}/v1")))
        app = settled(opened("playground", id=desk.id).chat_input[0].set_value(MARKUP).run())
    assert 'must contain "Oslo"' in text(app)
    for name in ("Anchor", "Context", "Oracles", "Audit"):
        assert "<b>bold</b>" in text(tab(app, name))
        assert not [e for e in (*app.markdown, *app.caption) if "x.png" in e.value]
        assert not [e for e in (*app.button, *app.text_input, *app.text_area) if "x.png" in e.label]


def test_a_key_typed_by_one_member_is_not_used_for_another(store, monkeypatch):
    with Upstream() as server:
        monkeypatch.setattr(visit, "member", lambda: Member("Ada", "admin"))
        app = opened("playground")
        app.session_state["new_provider"] = "compatible"
        app.run()
        for label, value in (("Address", f"{server.url}/v1"), ("Model", "m"), ("API key", "adas-key")):
            named(app.text_input, label).set_value(value)
        id = desk_of(named(app.button, "Start the chat").click().run()).id
        for member in (Member("Ada", "admin"), Member("Bo", "operator")):
            monkeypatch.setattr(visit, "member", lambda member=member: member)
            settled(opened("playground", id=id).chat_input[0].set_value(f"I am {member.name}").run())
    assert ["adas-key" in request.headers["authorization"] for request in server.requests] == [True, False]
