import pytest

from sdxs.server import internals
from sdxs.ui import request

internals.skip_needless_searches()  # as `app.py` does


@pytest.fixture(autouse=True)
def _one_browser(monkeypatch):
    """Without a browser, Streamlit's cookies are a mock that differs at each run."""
    monkeypatch.setattr(request, "browser", lambda: "one")
