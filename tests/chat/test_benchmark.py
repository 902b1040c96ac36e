"""The benchmark's arithmetic and fairness, with a scripted server. This says nothing about any real model."""

import json
import sys

import pytest

from benchmarks.recovery.__main__ import main
from benchmarks.recovery.tasks import load
from tests.upstream import Upstream


def test_the_final_tasks_are_many_and_kept_apart_from_the_tuning_ones():
    final, tuning = ({task.opening for task in load(name)} for name in ("final", "tuning"))
    assert len(final) >= 100
    assert {opening[-1].text for opening in final}.isdisjoint(opening[-1].text for opening in tuning)


@pytest.mark.parametrize("suite", ["final", "tuning"])
def test_no_oracle_passes_an_empty_answer_and_each_scripted_sample_keeps_its_rule(suite):
    for task in load(suite):
        assert not task.passes("")
        if task.id.endswith("earlier"):
            assert task.failures(task.opening[1].text) in ([], ["the question is not answered"])


def test_arms_get_equal_attempts_and_a_second_run_asks_nothing(tmp_path, monkeypatch, capsys):
    def right_only_when_fresh(request):
        return "7315" if len(request.body["messages"]) == 1 and "further" in request.text else "It is 4."

    tasks = tmp_path / "tasks.jsonl"
    tasks.write_text(
        json.dumps({"id": "t", "shards": ["Here is a clue.", "Here is a further clue."], "answer": "7315"})
    )
    with Upstream(right_only_when_fresh) as server:
        options = [str(tasks), "--address", f"{server.url}/v1", "--cache", str(tmp_path / "cache")]
        monkeypatch.setattr(sys, "argv", ["recovery", *options])
        assert main() == 0
        asked = len(server.requests)
        assert main() == 0
    assert (
        len(server.requests) == asked == 2 + 2 + 1 + 2 + 1
    )  # shared, retry, joined, SDX-S, and the reset when told
    assert not any("7315" in request.text for request in server.requests)
    table = capsys.readouterr().out
    assert all(
        row in table
        for row in ("| retry | 0 of 1", "| joined | 1 of 1", "| sdxs | 1 of 1", "| told | 1 of 1")
    )
