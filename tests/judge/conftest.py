import pytest

from tests.judge.helpers import says
from tests.upstream import Upstream


@pytest.fixture
def upstream():
    with Upstream(says()) as server:
        yield server
