"""The project that a coding agent worked on, from its working folder or its repository."""

import re

from sdxs.wire.values import word

_HOME = r"(?:^~|^/root|/(?:home|Users)/[^/]+)"
_WORKTREES = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"/\.codex/worktrees/[^/]+/([^/]+)",
        rf"{_HOME}/(?:\.[\w-]+[/-]|\.)?worktrees/([^/]+)/",  # a store of them, with a folder a repository
        r"/conductor/workspaces/([^/]+)/",
        r"/([^/]+)/(?:\.[\w-]+/|\.)worktrees?/",  # inside the repository
        r"/([^/.][^/]*?)(?:\.|-|__)worktrees/",  # beside it
        r"/worktrees/([^/]+)/",
        rf"{_HOME}/worktrees/([^/]+)",
        r"/([^/]+)/worktrees/",
    )
)


def project_of(folder: object, repository: object = None) -> str:
    """The repository's name if it is known, and else the folder's. A worktree stands for its repository."""
    if name := re.split(r"[/\\:]", (word(repository) or "").rstrip("/\\"))[-1].removesuffix(".git"):
        return name[:100]
    path = (word(folder) or "")[-1000:].replace("\\", "/").rstrip("/")
    found = next(filter(None, (pattern.search(path) for pattern in _WORKTREES)), None)
    return (found[1] if found else path.rpartition("/")[2]).rstrip(".")[:100]
