"""What is said of a file that gives nothing, and whether it may have held a conversation."""

import re
from pathlib import PurePath

from sdxs.importers.options import Notice

_NO_TEXT = re.compile(
    r".*\.(?:png|jpe?g|gif|webp|heic|svg|ico|bmp|tiff?|wav|mp3|m4a|ogg|mp4|mov|webm)"
    r"|\..*|~\$.*|thumbs\.db|desktop\.ini|node_modules|__pycache__",
    re.I,
)
# What ChatGPT and Claude.ai pack beside the conversations.
_OF_AN_EXPORT = re.compile(
    r"chat\.html|(?:users?|user_settings|projects|memories|message_feedback|model_comparisons"
    r"|shared_conversations|export_manifest|group_chats|shopping|sora)\.json|file[-_]\w{16,}.*"
)
UNOPENED = "its name promises no conversation; if it holds one, give it by itself"


def skipped(file: str, reason: str) -> Notice:
    name = PurePath(file).name
    if _OF_AN_EXPORT.fullmatch(name):
        return Notice(file, "left out, as a part of an export that holds no conversation")
    if _NO_TEXT.fullmatch(name):
        return Notice(file, "left out, as an image, a recording or a program's own file")
    return Notice(file, reason, unchecked=True)
