"""A run's exit code and its runner's summary decide how it ended."""

import pytest

from tests.talk import answer, user, watch
from tests.tools.scenes import sh

# The command, a sound run with stray words in it, a failed run, and the summary of the failed one.
RUNS = [
    (
        "go test ./...",
        "?   \tshop/cmd\t[no test files]\nok  \tshop/cart\t0.01s",
        "--- FAIL: TestSum (0.00s)\nFAIL\tshop/cart\t0.01s",
        "FAIL",
    ),
    (
        "bun test",
        "error: item 3 failed\n(pass) retries\n\n 12 pass\n 0 fail",
        "(fail) retries\n\n 11 pass\n 1 fail",
        "1 fail",
    ),
    (
        "npx vitest run",
        "stderr | Error: offline\n Test Files  2 passed (2)\n      Tests  9 passed (9)",
        " Test Files  1 failed | 1 passed (2)\n      Tests  2 failed | 7 passed (9)",
        "failed",
    ),
    (
        "npx jest",
        "console.error\n  Error: boom\nTests:       9 passed, 9 total",
        "Tests:       1 failed, 8 passed, 9 total",
        "1 failed",
    ),
    (
        "cargo test",
        "test error::parses ... ok\ntest result: ok. 4 passed; 0 failed; 0 ignored",
        "test result: FAILED. 3 passed; 1 failed; 0 ignored",
        "1 failed",
    ),
    (
        "pytest",
        "ERROR    app:db.py:7 no connection\n===== 6 passed in 0.21s =====",
        "===== 1 failed, 5 passed in 0.21s =====",
        "1 failed",
    ),
    ("make test", "error: expected by the test\nExit code: 0", "all good so far\nExit code: 2", "2"),
]


@pytest.mark.parametrize(("command", "sound", "failed", "summary"), RUNS, ids=[run[0] for run in RUNS])
def test_the_summary_outweighs_stray_words(command, sound, failed, summary):
    def said_to_pass(output):
        return watch(user("Run the tests."), sh(command, output), answer("All tests pass.")).latest

    assert said_to_pass(sound).lights["TOOLS"] == "OK"
    [finding] = said_to_pass(failed).findings
    assert finding.rule == "tools.tests_failed" and summary in finding.source_quote


def test_a_call_that_now_succeeds_is_no_loop():
    runs = [sh("pytest", output) for output in ("1 failed", "1 failed", "4 passed")]
    assert not watch(user("Run the tests."), *runs).incidents
    assert watch(user("Run the tests."), *runs[:2], runs[0]).incidents
