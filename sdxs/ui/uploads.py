"""Files and pasted text: a preview, then an import with progress and an account of what happened."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice

import streamlit as st

from sdxs import importers
from sdxs.errors import InputError, SdxsError
from sdxs.protocol.messages import Conversation
from sdxs.server.runtime import store
from sdxs.store import Saved
from sdxs.ui import view
from sdxs.ui.render import render

Upload = tuple[str, bytes]  # a name and the content
_PREVIEWED = 5
_KEPT_PROBLEMS = 200
_PROGRESS_EVERY = 20  # conversations


@dataclass
class Account:
    """What reading, or importing, came to."""

    conversations: list[Conversation] = field(default_factory=list)  # for a preview
    saved: list[Saved] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    problem_count: int = 0

    @property
    def statuses(self) -> Counter[str]:
        return Counter(saved.status for saved in self.saved)

    def note(self, problem: object) -> None:
        self.problem_count += 1
        if self.problem_count <= _KEPT_PROBLEMS:
            self.problems.append(str(problem))


def conversations(
    uploads: Sequence[Upload], account: Account, progress: Callable[[float], object] = lambda share: None
) -> Iterator[Conversation]:
    """A file or record that cannot be read goes on the account, and the rest go on."""
    total, done = sum(len(content) for _, content in uploads) or 1, 0
    for name, content in uploads:

        def report(share: float, before: int = done, size: int = len(content)) -> None:
            progress((before + share * size) / total)

        try:
            for item in importers.read(BytesIO(content), name, progress=report):
                if isinstance(item, Conversation):
                    yield item
                else:
                    account.note(item)
        except InputError as error:
            account.note(error)
        done += len(content)


def offer(uploads: Sequence[Upload], identity: object, key: str) -> None:
    """`identity` differs whenever the uploads do, so that they are not read again at every click."""
    if st.session_state.get(key, (None,))[0] != identity:
        account = Account()
        with st.spinner("Reading…"):
            account.conversations = list(islice(conversations(uploads, account), _PREVIEWED + 1))
        st.session_state[key] = (identity, account)
    account = st.session_state[key][1]
    if account.conversations:
        view.show(render("data.preview", account, _PREVIEWED), key=f"{key}_preview")
        if st.button("Import", type="primary", key=f"{key}_import"):
            st.session_state[key] = (identity, _import(uploads))
            st.rerun()
    else:
        view.show(render("data.result", account), key=f"{key}_result")


def _import(uploads: Sequence[Upload]) -> Account:
    account, bar = Account(), st.progress(0.0, "Reading…")

    shares: list[float] = [0.0]  # how much of the input had been read with each conversation

    def note_share(share: float) -> None:
        shares[-1] = share

    def reading() -> Iterator[Conversation]:
        for conversation in conversations(uploads, account, note_share):
            shares.append(shares[-1])
            if len(shares) % _PROGRESS_EVERY == 2:
                done = len(account.saved)
                bar.progress(min(shares[done], 1.0), f"{len(shares) - 1:,} read, {done:,} checked and stored")
            yield conversation

    try:
        for saved in store().saving(reading()):
            account.saved.append(saved)
    except SdxsError as error:
        account.problems.insert(0, f"The import stopped: {error}. Importing again adds only what is missing.")
        account.problem_count += 1
    return account
