import json
import random
import string

import pytest

from sdxs.masking import MASK, mask

NOISE = "q7Zk2Lm9Xw4Rt8Bn5Vc1Hj6Gd3Fs0PaYu7Ie2OoK"
KEY_BLOCK = f"-----BEGIN RSA PRIVATE KEY-----\n{NOISE}\n{NOISE}\nab==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("My key is ", f"sk-proj-{NOISE}", "."),
        ("ключ:\n", f"sk-ant-api03-{NOISE}", "\nспасибо"),
        ("push with ", f"ghp_{NOISE}", ""),
        ("id ", "AKIA" + "J7Q2M9X4R8B5V1H6", " in prod"),
        ("aws_secret_access_key = ", NOISE, "\n"),
        ('{"api_key": "', NOISE, '"}'),
        ("Authorization: Bearer ", NOISE, ""),
        ("cookie ", f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}", ";"),
        ("https://api.telegram.example/", f"bot123456789:AA{NOISE}", "/getMe"),
        ("postgresql://app:", "hunter2hunter2", "@db/main"),
        ("Use api_key=", NOISE, ". Then run it."),
        ("TOKEN=", NOISE, ""),
        ("API key: ", NOISE, ""),
        ('os.environ["API_KEY"] = "', NOISE, '"'),
        ('api_key: str = "', NOISE, '"'),
        ("const apiKey: string = '", NOISE, "';"),
        ("SECRET_KEY          = ", NOISE, ""),
        ("redis://:", "x9q", "@cache"),
        ("mysql://root:", "Pa$$w0rd", "@db"),
        ("Here:\n", KEY_BLOCK, "\nThanks."),
        ("cut short: ", KEY_BLOCK[:110], " and so on"),
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(before, secret, after):
    text, expected = before + secret + after, before + MASK + after
    assert mask(text) == mask(expected) == expected
    assert json.loads(mask(json.dumps({"command": text}))) == {"command": expected}


@pytest.mark.parametrize(
    "text",
    [
        "Use sk-learn-compatible-estimators-in-2024 for a task-oriented-dialogue-system-v2.",
        "export OPENAI_API_KEY=your-api-key-goes-here",
        'api_key = os.environ["OPENAI_API_KEY"]; password = read_password_from_keyring2()',
        "commit 3f2a9c1d5e7b4a6c8d0e1f2a3b4c5d6e7f8a9b0c, id 123e4567-e89b-12d3-a456-426614174000",
        "Write to anna@example.com or call +7 912 345-67-89; card 4111 1111 1111 1111.",
        "postgresql://user:password@localhost:5432/db",
        "http://localhost:3000?email=a@b.c",
        "password: /run/secrets/name_v2, and password: /run/secrets/database_password_v2",
        "apiKey = getKeyV2FromEnvironment",
        "git checkout sk-1234-fix-login-redirect-v2b",
        "postgresql://app:${DB_PASSWORD}@db and mysql://root:$MYSQL_PASS@db",
        "A file starts with -----BEGIN PRIVATE KEY----- and must be kept safe.",
    ],
)
def test_nothing_else_is_altered(text):
    assert mask(text) == text


@pytest.mark.parametrize("alphabet", [string.ascii_letters + string.digits + "-_", "0123456789abcdef"])
def test_random_keys_are_not_taken_for_names(alphabet):
    draw = random.Random(0)
    keys = ["".join(draw.choices(alphabet, k=40)) for _ in range(2000)]
    assert not [key for key in keys if key in mask(f"token = {key}")]
