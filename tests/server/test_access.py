import re

import pytest
from starlette.routing import Mount
from starlette.testclient import TestClient
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sdxs.server.app import routes
from sdxs.store import Store
from tests.cases import LIE, jsonl
from tests.serving import ForkedServer
from tests.upstream import Upstream

ROLES = ("ingest", "viewer", "operator", "admin")
ANYONE, READERS, WRITERS = {None, "revoked", *ROLES}, {"viewer", "operator", "admin"}, {"operator", "admin"}
SENDERS = {"ingest", *WRITERS}
STREAMLIT = {
    ("GET", "/"): READERS,
    ("GET", "/incident"): READERS,
    ("GET", "/media/x.csv"): READERS,
    ("GET", "/_stcore/host-config"): READERS,
    ("GET", "/_stcore/metrics"): READERS,
    ("GET", "/_stcore/health"): ANYONE,
}
OURS = {
    ("GET", "/api/health"): ANYONE,
    ("GET", "/signout"): ANYONE,
    **{
        ("GET", f"/api/{path}"): READERS
        for path in ("stats", "sessions", "sessions/x", "incidents", "incidents/x", "lessons")
    },
    **{
        ("GET", path): READERS
        for path in ("/api/export.csv", "/api/export.jsonl", "/api/cases.jsonl", "/metrics")
    },
    ("POST", "/api/sessions"): SENDERS,
    ("DELETE", "/api/sessions/x"): WRITERS,
    ("POST", "/api/sessions/x/annotations"): WRITERS,
    ("POST", "/api/incidents/x/annotations"): WRITERS,
    ("DELETE", "/api/sessions/x/annotations/x"): WRITERS,
    ("DELETE", "/api/incidents/x/annotations/x"): WRITERS,
    ("POST", "/api/commands/x"): set(),
    ("POST", "/setup"): {"admin"},
    ("GET", "/api/webhooks"): {"admin"},
    ("POST", "/api/webhooks"): {"admin"},
    ("DELETE", "/api/webhooks/x"): {"admin"},
    ("POST", "/api/webhooks/x/test"): {"admin"},
    ("POST", "/v1/traces"): SENDERS,
    **{("POST", f"/v1/{path}"): SENDERS for path in ("chat/completions", "responses", "messages")},
    **{(method, "/v1/x"): SENDERS for method in ("GET", "POST", "DELETE")},
}


def every_route(found, prefix=""):
    for route in found:
        if isinstance(route, Mount):
            yield from every_route(route.routes, route.path)
        else:
            path = prefix + re.sub(r"\{.*?\}", "x", route.path)
            yield from ((method, path) for method in route.methods - {"HEAD"} if path != "/signin")


def test_the_table_below_leaves_no_route_out():
    assert set(every_route(routes())) == set(OURS)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Upstream("Hello") as upstream:
        env = {"SDXS_OPENAI_UPSTREAM": f"{upstream.url}/v1", "SDXS_ANTHROPIC_UPSTREAM": upstream.url}
        server = ForkedServer(tmp_path_factory.mktemp("team"), **env)
        with Store(server.env["SDXS_DB"]) as store:
            server.tokens = {role: store.members.add(role, role) for role in ROLES}
            server.tokens |= {name: store.members.add(name, "admin") for name in ("revoked", "leaver")}
            store.members.revoke("revoked")
        with server:
            yield server


def headers(team, role):
    return {"X-SDXS-Token": team.tokens[role]} if role else {"x-sdxs-member": '["me", "admin"]'}


def socket(team, role, **options):
    url = f"ws://127.0.0.1:{team.port}/_stcore/stream"
    return connect(url, additional_headers=headers(team, role), proxy=None, **options)


@pytest.mark.slow
@pytest.mark.parametrize("role", [None, "revoked", *ROLES])
def test_every_route_for_every_role(team, role):
    for (method, path), allowed in (OURS | STREAMLIT).items():
        status = team.http.request(method, path, headers=headers(team, role)).status_code
        refusal = 403 if role in ROLES else 401
        assert status not in (401, 403, 500) if role in allowed else status == refusal, (method, path, status)
    if role in READERS:
        with socket(team, role) as page:
            assert page.ping().wait(30)
    else:
        with pytest.raises(InvalidStatus):
            socket(team, role)


@pytest.mark.slow
def test_revoking_cuts_off_an_open_page_and_another_site_opens_none(team):
    with pytest.raises(InvalidStatus):
        socket(team, "admin", origin="http://other.example")
    with socket(team, "leaver") as page:
        team.cli("user", "revoke", "leaver")
        with pytest.raises(ConnectionClosed):
            page.recv(30)
    assert "Traceback" not in team.log
    stored = b"".join(path.read_bytes() for path in team.folder.iterdir())
    assert not [token for token in team.tokens.values() if token.encode() in stored]


@pytest.mark.slow
def test_a_first_start_beyond_loopback_prints_a_link_and_keeps_the_door_shut(serve):
    server = serve("--server.address=0.0.0.0")
    assert server.http.get("/api/stats").status_code == 401
    server.http.get(re.search(r"/signin\?token=\S+", server.log)[0])
    assert server.http.get("/api/stats").status_code == 200


@pytest.mark.parametrize(
    "sent",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ],
)
def test_another_website_can_neither_read_nor_write_even_on_loopback(client, sent):
    assert client.get("/api/export.csv", headers=sent).status_code == 403
    assert client.post("/api/sessions", content=jsonl(s=LIE), headers=sent).status_code == 403
    assert client.get("/api/stats", headers={"Origin": "http://localhost"}).json()["sessions"] == 0


def test_the_public_name_needs_a_member_even_before_there_is_one(client, monkeypatch):
    monkeypatch.setenv("SDXS_PUBLIC_URL", "https://sdxs.example")
    assert client.get("/api/stats", headers={"Host": "sdxs.example"}).status_code == 401


def test_signing_in_returns_to_the_link_and_names_the_author(client, store):
    client.post("/api/sessions", content=jsonl(s=LIE))
    token = store.members.add("Аня", "operator")
    asked = client.get("/incident?id=abc", headers={"Accept": "text/html"})
    assert (asked.status_code, 'value="/incident?id=abc"' in asked.text) == (401, True)
    assert client.post("/signin", data={"token": "wrong"}).status_code == 401
    assert (
        client.get(f"/signin?token={token}", follow_redirects=False).headers["location"] == "/incident?id=abc"
    )
    assert (
        client.post("/api/sessions/s/annotations", json={"author": "someone else"}).json()["author"] == "Аня"
    )
    for elsewhere in "//other.example", "https://other.example", "/\\other.example":
        form = {"token": token, "next": elsewhere}
        assert client.post("/signin", data=form, follow_redirects=False).headers["location"] == "/"
    client.get("/signout")
    assert client.get("/api/stats").status_code == 401


def test_a_url_carries_only_an_ingest_token(client, store):
    admin, ingest = store.members.add("ann", "admin"), store.members.add("bot", "ingest")
    assert client.post(f"/ingest/{admin}/v1/traces").status_code == 401
    assert client.post(f"/ingest/{ingest}/v1/traces", json={}).status_code == 200
    assert client.get(f"/ingest/{ingest}/api/stats").status_code == 401


def test_an_identity_header_counts_only_from_the_trusted_proxy(client, store, monkeypatch):
    monkeypatch.setenv("SDXS_TRUSTED_HEADER", "X-Forwarded-Email")
    monkeypatch.setenv("SDXS_TRUSTED_PROXIES", "192.0.2.0/28")
    store.members.add("ann@example.com", "operator")

    def status(peer, name):
        visitor = TestClient(client.app, "http://localhost", client=(peer, 4000))
        return visitor.delete("/api/sessions/x", headers={"X-Forwarded-Email": name}).status_code

    assert status("192.0.2.1", "Ann@example.com") == 404  # let in, to find no such session
    assert status("192.0.2.1", "new@example.com") == 403
    assert status("192.0.2.99", "ann@example.com") == 401
    store.members.revoke("ann@example.com")
    assert status("192.0.2.1", "ann@example.com") == 401
