"""How do I get things in and out?"""

import streamlit as st

from sdxs.server import access, links
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import filters, history, request, share, uploads, view, welcome
from sdxs.ui.render import render
from sdxs.ui.snippets import snippets

WAYS_IN = {"files": "Import files", "paste": "Paste a transcript"} if request.can_write() else {}
WAYS_IN |= {"computer": "This computer"} if history.allowed() else {}

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Data", anchor=False)
    way = filters.switch("Way", "way", WAYS_IN | {"connect": "Connect an app", "export": "Export"})

if way == "files":
    st.write(
        "ChatGPT and Claude.ai exports (the ZIP too), coding agents' logs, OpenAI, Anthropic, ShareGPT,"
        " Open WebUI, OpenTelemetry, Langfuse, a CSV or Excel table, or an SDX-S export. The format is"
        " recognised for you, keys and tokens are masked, and importing twice adds nothing."
    )
    folder = st.toggle("A whole folder")
    files = st.file_uploader(
        "Files", accept_multiple_files="directory" if folder else True, label_visibility="collapsed"
    )
    if files:
        uploads.offer(
            [(file.name, file.getvalue()) for file in files], [file.file_id for file in files], "files"
        )
    else:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("No file at hand? The examples are chats and agent runs, in English and Russian.")
            welcome.examples_button()

elif way == "paste":
    with st.form("paste", border=False):
        text = st.text_area(
            "Begin each message with who speaks, in English or Russian",
            placeholder="User: Our budget is $500.\nAssistant: Your budget is $900, so we can do more.",
            height=240,
        )
        st.form_submit_button("Preview")
    if text.strip():
        uploads.offer([("pasted text", text.encode(errors="replace"))], text, "pasted", encoded=False)
    else:
        st.session_state.pop("pasted", None)

elif way == "computer":
    st.write(history.ABOUT)
    history.offer()
    st.subheader("Inside the agent", anchor=False)
    st.write(
        "As a hook, SDX-S sends the agent back when its own log contradicts it, and says when a fresh start"
        " is due. Its sessions appear here as they happen."
    )
    st.code("sdxs hook install claude --user    # or codex, gemini, cursor", "sh")

elif way == "connect":
    ways = snippets(links.base(st.context.url), access.sign_in_required())
    for tab, snippet in zip(st.tabs(list(ways)), ways.values(), strict=True):
        tab.write(snippet.explanation)
        tab.code(snippet.code, snippet.language, wrap_lines=True)
    if access.sign_in_required():
        st.caption(
            "An admin makes an ingest token on the Team page. It can send conversations in, and read nothing."
        )
    request.follow()
    latest = store().lists.sessions(Filter(), 3)
    st.subheader("Latest sessions", anchor=False)
    st.caption("Make a call, and it appears here.")
    if latest.items:
        view.show(render("lists.sessions", latest.items), key="latest")

else:
    st.subheader("Annotated sessions", anchor=False)
    share.downloads(Filter(annotated=True), key="annotated")
    st.subheader("Everything", anchor=False)
    share.downloads(Filter(), key="everything")
    st.caption("For a selection, filter the Incidents or Sessions page and use its Export button.")
