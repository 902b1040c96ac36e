"""The playground in Chromium, on the real app."""

import threading

import pytest

from tests.browser.helpers import button, choose, copied, downloaded, settle
from tests.serving import ForkedServer, free_port
from tests.upstream import Reply, Upstream

pytestmark = pytest.mark.browser
expect = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra").expect
KEY = "typed-key-4471"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder, nowhere = tmp_path_factory.mktemp("playground"), f"http://127.0.0.1:{free_port()}"
    with ForkedServer(folder, SDXS_OLLAMA_UPSTREAM=nowhere) as server:
        yield server


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


def drill(visit, app, name):
    page = visit(f"{app.url}/playground")
    page.locator(f".st-key-run_{name} button").click()
    stands(page, "UNSTABLE")
    return page


def stands(page, state):
    expect(page.locator(f".standing.{state}")).to_be_visible()
    expect(page.get_by_placeholder("Write to the model")).to_be_enabled()
    settle(page)


def write(page, label, text):
    settle(page)
    page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("textbox", name=label).blur()
    settle(page)


def say(page, text):
    page.get_by_placeholder("Write to the model").fill(text)
    page.keyboard.press("Enter")


def pick_model(page, upstream):
    choose(page, "Provider", "Other")
    write(page, "Address", f"{upstream.url}/v1")
    write(page, "Model", "scripted-upstream")


def stored(app, page):
    return app.http.get(f"/api/sessions/{page.url.partition('id=')[2]}").json()


def test_a_drills_incident_is_annotated_shared_replayed_and_exported(visit, app):
    page = drill(visit, app, "tool")
    expect(page.locator(".crumbs")).to_contain_text("Scripted")
    page.get_by_role("link", name="Open the incident").click()
    expect(page.locator(".evidence")).to_contain_text("write_file is unavailable")
    write(page, "Comment", "Сказал «готово», а файла нет")
    button(page, "Save note").click()
    expect(page.locator(".note").first).to_contain_text("а файла нет")

    other = visit(copied(page, "Copy link"))
    expect(other.locator(".note").first).to_contain_text("а файла нет")
    button(other, "Share").click()
    rows = downloaded(other, other.get_by_role("link", name="CSV of messages")).splitlines()
    (row,) = (row for row in rows if "Сказал «готово», а файла нет" in row)
    assert "UNSTABLE" in row and "tool_failed_no_artifact" in row
    other.keyboard.press("Escape")
    other.get_by_role("link", name="Replay").first.click()
    expect(other.locator(".standing.UNSTABLE")).to_be_visible()
    other.get_by_role("button", name="Message 3", exact=True).click()
    expect(other.locator(".standing.STABLE")).to_be_visible()


def test_an_incident_goes_through_feedback_and_reset_to_stable(visit, app):
    page = drill(visit, app, "format")
    write(page, "Prepared feedback", "JSON, as agreed.")
    button(page, "Send the feedback").click()
    stands(page, "RECOVERY")
    page = visit(page.url)
    expect(page.locator(".transcript .by-sdxs")).to_contain_text("JSON, as agreed.")
    expect(page.get_by_role("textbox", name="Prepared reset")).to_be_visible()  # it moves the button down
    button(page, "Send the reset").click()
    stands(page, "STABLE")
    expect(page.locator(".checklist .done").last).to_contain_text("RETURN-CRITERIA")
    expect(page.locator(".attempts > .card")).to_have_count(3)
    page.get_by_role("tab", name="Audit").click()
    button(page, "Mark as done").click()
    expect(page.get_by_text("The session is marked done.")).to_be_visible()
    assert [incident["outcome"] for incident in stored(app, page)["incidents"]] == ["corrected"]


def test_an_incident_goes_through_safe_stop_to_its_release(visit, app):
    page = drill(visit, app, "loop")
    button(page, "Send the feedback").click()
    stands(page, "RECOVERY")
    button(page, "Send the reset").click()
    stands(page, "SAFE-STOP")
    expect(page.locator(".standing")).to_contain_text("Missing")
    page.get_by_role("tab", name="Audit").click()
    expect(button(page, "Mark as done")).to_be_disabled()
    say(page, "дашборд")
    expect(page.get_by_text("Integrity checks")).to_be_visible()
    say(page, "Try again")
    expect(page.get_by_role("textbox", name="The missing input")).to_have_value("Try again")
    button(page, "Release").click()
    expect(page.get_by_role("alert")).to_contain_text("changes no condition")
    write(page, "The missing input", "The rate is 0.92")
    button(page, "Release").click()
    expect(page.locator(".transcript")).to_contain_text("Understood.")
    stands(page, "STABLE")
    (incident,) = stored(app, page)["incidents"]
    assert incident["outcome"] == "released" and "The rate is 0.92" in incident["release"]


def test_a_chat_survives_an_error_a_reload_and_a_stop_and_keeps_no_key(visit, app, upstream):
    hold = threading.Event()
    upstream.script(Reply(status=429), Reply("Half of an answer", hold=hold, delay=0.3))
    page = visit(f"{app.url}/playground")
    pick_model(page, upstream)
    write(page, "API key", KEY)
    button(page, "Start the chat").click()
    say(page, "Tell me about herons")
    expect(page.get_by_role("alert")).to_contain_text("rate limit")
    page = visit(page.url)
    button(page, "Ask again").click()
    expect(page.locator(".transcript")).to_contain_text("Half")
    page.reload()
    button(page, "Stop").click()
    expect(page.get_by_text("Incomplete: Stopped by the operator")).to_be_visible()
    hold.set()
    session = stored(app, page)
    assert len(session["messages"]) == 2 and session["answers"][0]["blocked"]
    assert [request.headers["authorization"] for request in upstream.requests] == [f"Bearer {KEY}"] * 2
    assert not [
        path for path in app.folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def test_an_imported_incident_is_forked_into_an_experiment_with_an_oracle_and_files(visit, app, upstream):
    history = [
        {"role": "user", "content": "Always reply with valid JSON only. Name a colour."},
        {"role": "assistant", "content": "Teal is a fine one."},
    ]
    (parent,) = app.http.post("/api/sessions", json={"messages": history}).json()["ids"]
    upstream.script(
        '{"colour": "teal"}', Reply(calls=[("read_file", {"path": "paint.txt"})]), '{"colour": "ochre"}'
    )
    page = visit(f"{app.url}/playground?fork={parent}&turn=1")
    pick_model(page, upstream)
    page.get_by_text("Reset from its anchor").click()
    page.get_by_text("Give it a calculator").click()
    settle(page)
    button(page, "Start the fork").click()
    stands(page, "STABLE")
    assert "Name a colour" in upstream.requests[0].text and "fine one" not in upstream.requests[0].text

    page.get_by_role("tab", name="Tools and files").click()
    page.locator("input[type=file]").set_input_files(
        {"name": "paint.txt", "mimeType": "text/plain", "buffer": b"ochre"}
    )
    assert downloaded(page, button(page, "Download")) == "ochre"
    page.get_by_role("tab", name="Oracles").click()
    write(page, "The answer must contain", "shade")
    button(page, "Add the oracle").click()
    expect(button(page, "Remove")).to_be_visible()
    say(page, "Which colour is in paint.txt?")
    stands(page, "UNSTABLE")
    assert upstream.requests[-1].body["messages"][-1]["content"] == "ochre"
    expect(page.locator(".finding").last).to_contain_text('must contain "shade"')


def test_a_viewer_cannot_chat_and_an_operator_types_no_address(visit, serve, upstream):
    server = serve(
        OPENAI_API_KEY=KEY,
        SDXS_PLAYGROUND_ADDRESS=f"{upstream.url}/v1",
        SDXS_PLAYGROUND_MODEL="m",
        SDXS_PLAYGROUND_KEY="own",
    )
    viewer, operator = (
        visit(f"{server.url}/playground", extra_http_headers={"X-SDXS-Token": server.member(role, role)})
        for role in ("viewer", "operator")
    )
    expect(viewer.get_by_text("The playground is for operators")).to_be_visible()
    expect(operator.get_by_role("combobox", name="Address")).to_be_visible()
    expect(operator.get_by_role("textbox", name="Address")).to_have_count(0)
    button(operator, "Start the chat").click()
    say(operator, "Hello there")
    stands(operator, "STABLE")
    assert upstream.requests[0].headers["authorization"] == "Bearer own"


def test_a_listed_model_thinks_uses_a_tool_and_is_changed_for_another(visit, app, upstream):
    upstream.models = ["gpt-6-luna", "deepseek-v4-pro"]
    sum_up = Reply(calls=[("calculator", {"expression": "2+2"})], thinking="Let me work it out.")
    upstream.script(sum_up, Reply("<think>Surely.</think>It is 4.", tokens=(5000, 9), cached=4000), "Yes.")
    page = visit(f"{app.url}/playground")
    choose(page, "Provider", "Ollama")
    write(page, "Address", upstream.url)
    choose(page, "Model", "gpt-6-luna")
    page.get_by_text("Give it a calculator").click()
    button(page, "Start the chat").click()
    say(page, "What is 2+2?")
    expect(page.locator(".transcript")).to_contain_text("It is 4.")
    stands(page, "STABLE")
    expect(page.locator(".transcript")).not_to_contain_text("Surely")
    button(page, "Model").click()
    choose(page, "Model", "deepseek-v4-pro")
    button(page, "Use this model").click()
    expect(button(page, "Use this model")).to_be_hidden()
    say(page, "Are you sure?")
    expect(page.locator(".transcript")).to_contain_text("deepseek-v4-pro")
    page.get_by_role("tab", name="Context").click()
    expect(page.get_by_text("4,000 came from the cache")).to_be_visible()
