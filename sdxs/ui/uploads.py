"""Files and pasted text: a preview, and then an import whose progress and result show on every page."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import uuid4

import streamlit as st

from sdxs.importers import Options
from sdxs.importers.formats.columns import EXCHANGE, MESSAGE, is_enough
from sdxs.importers.options import Table
from sdxs.server import imports
from sdxs.server.imports import ImportProgress, Upload
from sdxs.server.runtime import process, store
from sdxs.ui import request, view
from sdxs.ui.render import render

_PREVIEWED = 5
_TABLES = 10  # with different headers
_PROGRESS_SECONDS = 0.5
_MEANINGS = {
    "session": "Session",
    "role": "Who speaks",
    "text": "Message",
    "prompt": "Prompt",
    "answer": "Answer",
    "input": "Added to the prompt",
    "system": "System prompt",
    "context": "Material",
    "order": "Order",
    "time": "Time",
    "model": "Model",
    "name": "Name",
}
_ENCODINGS = {
    "": "Detect",
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "windows-1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac)",
    "windows-1250": "Central European (Windows-1250)",
    "windows-1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp866": "Cyrillic (DOS)",
    "windows-1253": "Greek (Windows-1253)",
    "windows-1254": "Turkish (Windows-1254)",
    "windows-1255": "Hebrew (Windows-1255)",
    "windows-1256": "Arabic (Windows-1256)",
    "windows-1257": "Baltic (Windows-1257)",
    "gb18030": "Chinese (GBK, GB18030)",
    "big5": "Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
}


@dataclass
class _Offer:
    identity: object
    options: Options = field(default_factory=Options)
    preview: ImportProgress | None = None
    started: bool = False
    id: str = field(
        default_factory=lambda: uuid4().hex
    )  # in each widget's key: other files get fresh widgets
    adjusted: bool = False

    def change(self, options: Options) -> None:
        self.options, self.preview = options, None


def offer(uploads: Sequence[Upload], identity: object, key: str, *, encoded: bool = True) -> None:
    """`identity` differs whenever the uploads do, so that they are not read again at every click."""
    if key not in st.session_state or st.session_state[key].identity != identity:
        st.session_state[key] = _Offer(identity)
    offered: _Offer = st.session_state[key]
    if offered.started:
        return
    if not (preview := offered.preview):
        with st.spinner("Reading…"):
            preview = offered.preview = imports.preview(uploads, offered.options, _PREVIEWED + 1)

    @request.writes
    def start() -> None:
        if not offered.started:
            imports.start(
                store(), request.browser(), partial(imports.conversations, uploads, offered.options)
            )
            offered.started = True

    tables = list(preview.tables.values())[:_TABLES]
    for number, (file, table) in enumerate(tables):
        with st.container(border=True):
            view.show(render("data.columns", file, table, _MEANINGS), key=f"{key}_table_{number}")
            with st.expander("Change the columns", expanded=offered.adjusted or not is_enough(table.taken)):
                _choose_columns(offered, table, number)
    view.show(render("data.preview", preview, _PREVIEWED), key=f"{key}_preview")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if preview.conversations:
            st.button("Import", type="primary", key=f"{key}_import", on_click=start)
        else:
            st.empty()  # or the button's coming would move the encodings, and so close their list
        if encoded:
            _choose_encoding(offered)


def _choose_columns(offered: _Offer, table: Table, number: int) -> None:
    def choose(meaning: str, key: str) -> None:
        name = st.session_state[key]
        rivals = MESSAGE if meaning in EXCHANGE else EXCHANGE if meaning in MESSAGE else ()
        before = offered.options.tables.get(table.header, {})
        chosen = {m: n for m, n in before.items() if not name or (n != name and m not in rivals)}
        tables = {**offered.options.tables, table.header: chosen | {meaning: name}}
        offered.change(replace(offered.options, tables=tables))
        offered.adjusted = True

    st.caption("A row needs who speaks and the message, or else a prompt and its answer.")
    names, asked = ["", *table.header], offered.options.tables.get(table.header, {})
    with st.container(horizontal=True):
        for meaning, label in _MEANINGS.items():
            # Only a widget whose own value changes is replaced, since that closes its list.
            version = hash((table.header, table.taken.get(meaning), asked.get(meaning)))
            key = f"column_{offered.id}_{number}_{meaning}_{version}"
            st.selectbox(
                label,
                names,
                names.index(table.taken.get(meaning, "")),
                format_func=lambda name: name or "—",
                key=key,
                on_change=choose,
                args=(meaning, key),
                width=165,
            )


def _choose_encoding(offered: _Offer) -> None:
    key = f"encoding_{offered.id}"
    st.selectbox(
        "Encoding",
        _ENCODINGS,
        list(_ENCODINGS).index(offered.options.encoding),
        format_func=_ENCODINGS.__getitem__,
        key=key,
        on_change=lambda: offered.change(replace(offered.options, encoding=st.session_state[key])),
        width=290,
    )


def banner() -> None:
    with st.container():
        progress = process.imports.get(request.browser())
        if progress and not progress.running and st.query_params.get("imported") == progress.tag:
            _close()  # its result has been followed
        elif progress and progress.running:
            _progress_bar(progress)
        elif progress:
            with st.container(horizontal=True):
                view.show(render("data.result", progress), key="imported")
                st.button("Close", key="close_import", type="tertiary", on_click=_close)


def _close() -> None:
    process.imports.pop(request.browser(), None)


@st.fragment(run_every=_PROGRESS_SECONDS)
def _progress_bar(progress: ImportProgress) -> None:
    if not progress.running:
        st.rerun()
    read, stored = len(progress.shares) - 1, len(progress.saved)
    st.progress(
        progress.share, f"Importing: {read:,} read, {stored:,} checked and stored. You can leave this page."
    )
