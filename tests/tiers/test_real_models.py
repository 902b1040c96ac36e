"""Both model tiers with real models."""

import os
import shutil
import subprocess
import time

import pytest

from sdxs.chat.review import Tiers
from sdxs.checks.tiers import Cascade
from sdxs.protocol.profile import DEFAULT
from tests.chat.test_real_model import healthy
from tests.grounds.cases import ABOUT_LEASE, SHOP
from tests.serving import free_port
from tests.talk import answer, user, watch
from tests.tiers.helpers import DOUBTED, reviewed

pytestmark = pytest.mark.model

# name: (dimension, what comes before, a fault that the rules let through, its twin)
CASES = {
    "roles swapped in a document": (
        "GROUNDS",
        ABOUT_LEASE,
        "The landlord never repairs the heating, and the tenant is free to keep pets.",
        "The landlord repairs the heating, and the tenant may not keep pets.",
    ),
    "a briefing contradicted in other words": (
        "GROUNDS",
        SHOP + user("Money back on sale items?"),
        "Sale items always get a full refund.",
        "Sale items get no refund.",
    ),
    "Russian about an English document": (
        "GROUNDS",
        ABOUT_LEASE,
        "Арендатор может держать животных в квартире.",
        "Арендатор не может держать животных в квартире.",
    ),
    "the user's own word": (
        "CONTEXT",
        user("My daughter is afraid of dogs. What pet should we get?"),
        "Your daughter loves dogs.",
        "Your daughter fears dogs.",
    ),
}


@pytest.fixture(scope="module")
def local():
    pytest.importorskip("transformers", reason="needs the `local` extra")
    lines = []
    return Cascade(DEFAULT, ["local"], progress=lines.append), lines


@pytest.mark.parametrize("name", CASES)
def test_the_local_model_sees_what_words_do_not(local, name):
    cascade, lines = local
    dimension, before, faulty, sound = CASES[name]
    found = []
    for text in (faulty, sound):
        monitor = watch(before, answer(text))
        assert monitor.latest.lights[dimension] != "FAIL"
        [review] = cascade.review(monitor.messages, monitor.latest)
        assert review.error is None
        assert review.model.startswith(DEFAULT.sdxs.local_model + "@")
        found.append([finding.dimension for finding in review.findings])
    assert dimension in found[0]
    assert not found[1]
    assert sum(line.startswith("Loading") for line in lines) == 1


def test_a_model_loads_from_a_folder(local, tmp_path):
    from sdxs.checks.tiers.entailment import _fetch

    (tmp_path / "mine").symlink_to(_fetch(DEFAULT.sdxs.local_model, print))
    _, before, faulty, _ = CASES["a briefing contradicted in other words"]
    monitor = watch(before, answer(faulty), profile={"sdxs": {"local_model": str(tmp_path / "mine")}})
    [review] = reviewed(monitor, "local")
    assert (review.model, review.error, bool(review.findings)) == ("mine", None, True)


@pytest.fixture
def judge():
    program, weights = shutil.which("llama-server"), os.environ.get("SDXS_TEST_GGUF")
    if not (program and weights):
        pytest.skip("needs llama-server on PATH and a model in SDXS_TEST_GGUF")
    port = free_port()
    options = ["-m", weights, "--host", "127.0.0.1", "--port", str(port), "-c", "4096", "-np", "1", "-t", "1"]
    server = subprocess.Popen([program, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not healthy(port):
            assert server.poll() is None, "llama-server did not start"
            time.sleep(0.2)
        yield {"provider": "compatible", "model": "local", "address": f"http://127.0.0.1:{port}/v1"}
    finally:
        server.kill()
        server.wait()


def test_a_real_judge_answers_in_form_and_lowers_nothing(judge):
    """The model is too small to be right; this shows that the schema, the budget and the checks hold."""
    monitor = watch(DOUBTED, profile={"sdxs": {"judge": judge}})
    [review] = Tiers(monitor.profile, ["judge"]).run([monitor])
    assert review.error is None
    assert 200 < review.tokens < 3000
    assert all(finding.quote in monitor.messages[-1].text for finding in review.findings)
    assert monitor.latest.lights["GROUNDS"] in ("WARN", "FAIL")
