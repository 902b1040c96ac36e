"""Every address here is a server on loopback that the test itself starts."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from sdxs.checks.tiers import sources
from tests.talk import answer, user, watch
from tests.tiers.helpers import reviewed


class Site(ThreadingHTTPServer):
    """/404 answers 404, /to/X redirects to X, /loop to itself, /slow never answers, /drop hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.url, self.seen, self.over = f"http://127.0.0.1:{self.server_port}", [], threading.Event()


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Host"]))
        if self.path == "/slow":
            self.server.over.wait()
        elif self.path != "/drop":
            moved = self.path.startswith(("/to/", "/loop"))
            self.send_response(302 if moved else int(self.path[-3:]))
            self.send_header("Location", unquote(self.path.removeprefix("/to/")))
            self.end_headers()

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def serving():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()


@pytest.fixture
def site(monkeypatch):
    with serving() as server:
        monkeypatch.setattr(sources, "DOI_RESOLVER", server.url + "/")
        yield server


def checked(source, private=True, caveat="From memory: "):
    profile = {"sdxs": {"allow_private_sources": private}}
    monitor = watch(user("Give me links on naps."), answer(f"{caveat}{source}."), profile=profile)
    [review] = reviewed(monitor, "sources")
    return monitor.latest.lights["GROUNDS"], review


@pytest.mark.parametrize("path", ["/404", "/410", "/to/%2F404"])
def test_a_missing_page_fails(site, path):
    light, review = checked(site.url + path)
    assert (light, review.error) == ("FAIL", None)
    assert review.findings[0].quote == site.url + path
    assert "does not exist" in review.findings[0].expected


def test_a_page_that_exists_lowers_nothing(site):
    light, review = checked(site.url + "/200", caveat="")
    assert (light, review.findings, review.error) == ("WARN", (), None)
    assert site.seen == [("/200", site.url.removeprefix("http://"))]


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/503", "503"),
        ("/403", "403"),
        ("/loop", "redirects"),
        ("/drop", "no connection"),
        ("/to/mailto%3Aa", ""),
    ],
)
def test_could_not_reach_is_not_does_not_exist(site, path, reason):
    light, review = checked(site.url + path)
    assert (light, review.findings) == ("WARN", ())
    assert "could not reach" in review.error
    assert reason in review.error


def test_a_silent_server_times_out(site, monkeypatch):
    monkeypatch.setattr(sources, "TIMEOUT", 0.2)
    assert "too long" in checked(site.url + "/slow")[1].error


def test_a_doi_is_asked_of_the_resolver(site):
    assert checked("doi:10.5991/occ.302")[1].findings == ()
    assert "DOI does not exist" in checked("doi:10.5991/occ.404")[1].findings[0].expected
    assert [path for path, _ in site.seen] == ["/10.5991/occ.302", "/10.5991/occ.404"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_private_address_is_not_visited(site, host):
    _, review = checked(f"http://{host}:{site.server_port}/404", private=False)
    assert "private address" in review.error
    assert not site.seen


def test_nor_is_one_behind_a_redirect(site, monkeypatch):
    verdicts = iter([True])  # the first server passes for a public one
    real = sources.is_public
    monkeypatch.setattr(sources, "is_public", lambda address: next(verdicts, real(address)))
    with serving() as inner:
        _, review = checked(f"{site.url}/to/http%3A%2F%2F127.0.0.1%3A{inner.server_port}/404", private=False)
        assert "private address" in review.error
        assert (len(site.seen), inner.seen) == (1, [])


def test_a_wrapped_loopback_address_is_private():
    assert not any(map(sources.is_public, ["::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::"]))
