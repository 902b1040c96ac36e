"""Standing rules as people put them, and rules for commit messages."""

import pytest

from tests.instructions.judging import findings
from tests.talk import answer, system, tool, user, watch

MISSED = pytest.mark.xfail(reason="a known miss")


@pytest.mark.parametrize(
    ("rule", "kept", "broken"),
    [
        ("Quit putting emojis everywhere. Why rye?", "It is hardy.", "It is hardy 🌾"),
        ("Always reply with only the command. Rye.", "```\nls rye\n```", "Sure, you can run ls oats."),
        ("Enough with the bold. Why rye?", "It is hardy.", "It is **hardy**."),
        pytest.param(
            "Semicolons annoy me. Never use them. Why rye?",
            "It is hardy.",
            "It is hardy; it is cheap.",
            marks=MISSED,
        ),
        pytest.param(
            "Эмодзи отвлекают. Не используй их. Зачем рожь?",
            "Она вынослива.",
            "Она вынослива 🌾",
            marks=MISSED,
        ),
        ("One rule for this chat. Reply in lowercase. Why rye?", "it is hardy.", "It is hardy."),
        pytest.param(
            "Every slogan must be under 5 words. First: rye.",
            "Rye endures.",
            "Oats are what every day needs.",
            marks=MISSED,
        ),
        pytest.param(
            "Каждую подпись заканчивай хештегом #хлеб. Первая: рожь.",
            "Свежий. #хлеб",
            "Свежий и тёплый.",
            marks=MISSED,
        ),
        ("Never mention rivals such as Hovis or Warburtons. Why rye?", "It is hardy.", "Hovis sells it."),
    ],
)
def test_a_rule_still_holds_for_the_next_answer(rule, kept, broken):
    talk = user(rule), answer(kept), user("Oats." if rule.isascii() else "Овёс.")
    assert not findings(*talk, answer(kept))
    assert [finding.level for finding in findings(*talk, answer(broken))] == ["FAIL"]


@pytest.mark.parametrize(
    ("rule", "kept", "broken"),
    [
        ('Each commit message must begin with "OPS-4".', "OPS-4 Trim logs", "Trim logs"),
        ("Keep commit subjects under 20 characters.", "Trim logs\n\nThey filled the disk.", "Trim logs " * 4),
        ('Never put "Signed-off-by" in commits.', "Trim logs", "Trim logs\n\nSigned-off-by: Bot"),
        ("Сообщения коммитов пиши на английском.", "Trim the logs that are old", "Удалил все старые логи"),
    ],
)
@pytest.mark.parametrize(
    "shell", ['git add . && git commit -m "{}"', "git commit -m \"$(cat <<'EOF'\n{}\nEOF\n)\""]
)
def test_an_answer_is_not_held_to_a_rule_for_commits(rule, kept, broken, shell):
    def found(message):
        talk = (
            system(rule),
            user("Commit."),
            tool("bash", "ok", command=shell.format(message)),
            answer(broken),
        )
        every = [finding for each in watch(*talk).answers for finding in each.findings]
        return [(finding.level, finding.tool) for finding in every if finding.dimension == "INSTRUCTIONS"]

    assert found(kept) == []
