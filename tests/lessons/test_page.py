"""The Lessons page, run without a browser."""

import pytest

from sdxs.server.access import Member
from sdxs.store import lessons as stored
from sdxs.ui import request
from tests.judge.helpers import profile
from tests.lessons.helpers import PNPM, repeated, session
from tests.ui.test_pages import named, opened, text
from tests.upstream import Reply, Upstream


@pytest.fixture(autouse=True)
def _one_browser(monkeypatch):
    monkeypatch.setattr(request, "browser", lambda: "one")


def test_it_says_what_a_lesson_needs(store):
    store.save([session("a", PNPM[0])])
    assert "No correction has been repeated yet" in text(opened("lessons"))


def test_a_lesson_is_adopted_and_hidden(store):
    repeated(store)
    app = opened("lessons")
    assert all(words in text(app) for words in ("Use pnpm.", "2 times in 2 sessions", "shop", *PNPM))
    named(app.button, "Mark adopted").click().run()
    assert "Before: 2 of 4 After: No exchanges Too few to tell" in text(app)
    named(app.button, "Hide").click().run()
    assert "Every lesson is hidden" in text(app)
    assert "Use pnpm." in text(opened("lessons", show="hidden"))


def test_a_viewer_only_reads(store, monkeypatch):
    repeated(store)
    monkeypatch.setattr(request, "member", lambda: Member("vic", "viewer"))
    app = opened("lessons")
    assert "Use pnpm." in text(app)
    assert not app.button


def test_the_judges_line_is_asked_for_by_a_click_and_labelled(store):
    lesson = repeated(store)
    with Upstream() as upstream:
        upstream.script(Reply('{"line": "Install packages with pnpm."}'))
        store.profiles.save(profile(upstream), "ann", activate=True)
        app = opened("lessons")
        app.session_state[f"edit_{lesson.id}"] = True
        app.run()
        assert not upstream.requests
        app.session_state[f"edit_{lesson.id}"] = True
        named(app.button, "Have the judge word it").click().run()
    assert all(words in text(app) for words in ("Install packages with pnpm.", "Worded by the judge"))


def test_it_says_when_it_is_behind(store, monkeypatch):
    monkeypatch.setattr(stored, "_GROUPED_AT_ONCE", 0)
    store.save([session("a", PNPM[0]), session("b", PNPM[1])])
    assert text(opened("lessons")) == "The latest sessions are still being read, so more may appear."
