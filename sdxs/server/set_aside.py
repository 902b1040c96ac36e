"""Records that the database could not take. Each is kept as a file that `sdxs import` reads."""

import logging
from pathlib import Path
from uuid import uuid4

from sdxs import settings
from sdxs.masking import masked
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation

_MOST = 1000  # files
_log = logging.getLogger(__name__)


def _folder() -> Path:
    return settings.data_folder() / "set-aside"


def count() -> int:
    return sum(1 for _ in _folder().glob("*.jsonl"))


def keep(conversation: Conversation) -> None:
    try:
        if count() < _MOST:
            _folder().mkdir(parents=True, exist_ok=True)
            archive = Archive(sdxs_archive=1, **dict(masked(conversation)))
            (_folder() / f"{uuid4().hex}.jsonl").write_text(archive.compact() + "\n", encoding="utf-8")
    except OSError as error:
        _log.error("a record could not be set aside in %s: %s", _folder(), error.strerror)
