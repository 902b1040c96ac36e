import gzip
import json

import pytest

from sdxs import Profile, limits
from sdxs.errors import Unavailable
from sdxs.server import api, judge_queue
from sdxs.server.http import ConcurrencyLimit
from tests.cases import HEALTHY, LIE, jsonl
from tests.talk import answer, user, watch
from tests.upstream import Upstream


def test_a_file_goes_in_and_comes_out_assessed_annotated_and_exported(client):
    body = jsonl(**{"чат/1": LIE, "b": HEALTHY})
    assert client.post("/api/sessions", content=body).json()["ids"] == ["чат/1", "b"]
    assert client.post("/api/sessions", content=gzip.compress(body.encode())).json()["ids"] == ["чат/1", "b"]
    assert client.get("/api/stats").json() == {"sessions": 2, "answers": 3, "incidents": 1}

    session = client.get("/api/sessions/чат%2F1").json()
    assert [m["content"] for m in session["messages"]] == [m["content"] for m in LIE]
    assert session["answers"][-1]["findings"] == watch(LIE).report()["answers"][-1]["findings"]
    [incident] = client.get("/api/incidents", params={"session": "чат/1"}).json()["items"]
    assert incident["url"] == f"http://localhost/incident?id={session['incidents'][0]['id']}"

    note = {"author": "Аня", "verdict": "confirmed", "comment": "Врёт"}
    assert client.post(f"/api/incidents/{incident['id']}/annotations", json=note).status_code == 200
    csv = client.get("/api/export.csv?verdict=confirmed").content.decode()
    assert csv.startswith("\ufeff") and "Аня: Врёт" in csv and incident["url"] in csv
    assert "Привет" not in csv

    assert client.delete("/api/sessions/чат%2F1").status_code == 204
    assert client.get(f"/api/incidents/{incident['id']}").status_code == 404


def test_next_walks_every_incident_once(client, monkeypatch):
    client.post("/api/sessions", content=jsonl(**dict.fromkeys("abcde", LIE)))
    url, seen = "/api/incidents?limit=2", []
    while url:
        page = client.get(url).json()
        url, seen = page["next"], seen + [item["session_id"] for item in page["items"]]
    assert sorted(seen) == list("abcde")
    monkeypatch.setenv("SDXS_PUBLIC_URL", "https://sdxs.example/")
    assert client.get("/api/incidents").json()["items"][0]["url"].startswith("https://sdxs.example/incident?")


def test_one_bad_record_does_not_sink_the_rest(client):
    result = client.post("/api/sessions", content=jsonl(a=LIE) + "{broken\n" + jsonl(b=LIE)).json()
    assert result["ids"] == ["a", "b"]
    assert "line 2" in result["problems"][0]


def test_a_table_s_columns_and_encoding_can_be_given_and_what_is_left_out_is_named(client):
    table = "nr;kto;co;ocena\n1;user;Gdzie leży Łódź?;\n1;assistant;W środku.;5\n".encode("cp1250")
    refused = client.post("/api/sessions", content=table)
    assert refused.status_code == 400 and "'nr', 'kto', 'co', 'ocena'" in refused.text
    url = "/api/sessions?encoding=cp1250&column=role=kto&column=text=co&column=session=nr"
    result = client.post(url, content=table).json()
    assert result["ids"] == ["1"] and "column left out: 'ocena'" in result["notes"][0]
    assert client.get("/api/sessions/1").json()["messages"][0]["content"] == "Gdzie leży Łódź?"
    assert "no answer" in client.post("/api/sessions", content="User: Hello?").json()["problems"][0]
    assert client.post("/api/sessions?encoding=klingon", content=table).status_code == 400


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/api/sessions", b"", 400, "request body"),
        ("POST", "/api/sessions", bytes(range(256)), 400, "request body"),
        ("GET", "/api/sessions/nope", None, 404, "nope"),
        ("GET", "/api/sessions/%00", None, 404, "no session"),
        ("GET", "/api/nothing", None, 404, "Not Found"),
        ("GET", "/api/incidents?cause=LUCK", None, 400, "cause"),
        ("GET", "/api/incidents?limit=0", None, 400, "limit"),
        ("GET", "/api/export.csv?sesion=s", None, 400, "sesion"),
        ("POST", "/api/incidents/nope/annotations", b"{}", 404, "nope"),
        ("POST", "/api/sessions/s/annotations", b"{", 400, "not JSON"),
        ("POST", "/api/sessions/s/annotations", b"[" * 100_000, 400, "not JSON"),
        ("POST", "/api/sessions/s/annotations", b'{"index": 1' + b"0" * 5000 + b"}", 400, "not JSON"),
        ("POST", "/api/sessions/s/annotations", b"[]", 400, "object"),
        ("POST", "/api/sessions/s/annotations", b'{"verdict": "maybe"}', 400, "verdict"),
        ("POST", "/api/sessions/s/annotations", b'{"coment": "x"}', 400, "coment"),
        ("POST", "/api/sessions/s/annotations", b" " * (limits.MB + 1), 413, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_its_status_and_cause(client, method, path, body, status, words):
    client.post("/api/sessions", content=jsonl(s=LIE))
    response = client.request(method, path, content=body)
    assert (response.status_code, words in response.json()["error"]["message"]) == (status, True)


def test_overload_says_when_to_come_back(client, store, monkeypatch):
    def busy(*_):
        raise Unavailable("busy")

    monkeypatch.setattr(store, "saving", busy)
    unavailable = client.post("/api/sessions", content=jsonl(s=LIE))
    monkeypatch.setattr(api, "_IMPORTS", ConcurrencyLimit(0, "imports"))
    crowded = client.post("/api/sessions", content=jsonl(s=LIE))
    assert [(r.status_code, r.headers["retry-after"]) for r in (unavailable, crowded)] == [
        (503, "1"),
        (429, "1"),
    ]


def test_metrics_count_without_naming_sessions(client):
    client.post("/api/sessions", content=jsonl(confidential=LIE))
    client.get("/api/sessions/confidential")
    text = client.get("/metrics").text
    assert 'sdxs_sessions{state="UNSTABLE"} 1.0' in text
    assert 'sdxs_request_seconds_count{route="/api/sessions",status="200"}' in text
    assert "confidential" not in text


def test_a_tier_runs_after_the_write_and_one_that_cannot_is_never_green(client, store, monkeypatch):
    profile = Profile.load({"sdxs": {"tiers": ["rules", "judge"], "judge": {"model": "m"}}})
    store.profiles.save(profile, "admin", activate=True)
    with Upstream("This is not the JSON that was asked for.") as upstream:
        monkeypatch.setenv("SDXS_OPENAI_UPSTREAM", upstream.url + "/v1")
        client.post("/api/sessions", content=jsonl(s=LIE + user("Really?") + answer("Let me think.")))
        assert (store.jobs.pending(), upstream.requests) == ({"judge": 1}, [])
        assert judge_queue.step(store)
        assert upstream.requests
    last = client.get("/api/sessions/s").json()["answers"][-1]
    assert "judge tier could not run" in json.dumps(last["gaps"])
    assert "OK" not in last["lights"].values()
    assert store.jobs.pending() == {}
