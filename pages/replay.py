"""How did it get there?"""

import streamlit as st

from sdxs.errors import NotFound
from sdxs.server import links
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import notes, parts, player, share, view, visit, welcome
from sdxs.ui.render import render
from sdxs.ui.story import answer_at, session_timeline, session_transcript

try:
    session = visit.followed_session(st.query_params.get("id", ""))
except NotFound:
    welcome.not_found("session", "sessions")
head = session.head
found = player.first_match(session, st.query_params.pop("find", ""))
if found is not None:
    visit.go_to_turn(found)
turn = visit.turn(session, head.messages - 1)
answer = answer_at(session, turn)

with st.container(horizontal=True, vertical_alignment="center"):
    view.show(render("replay.heading", session), key="heading")
    share.copy_link(links.replay(head.id, turn, st.context.url))
    share.export_menu(Filter(session=head.id))
    if visit.can_write():
        with st.popover("Delete", icon=":material/delete:"):
            st.write("Delete this session, with its incidents and notes? This cannot be undone.")
            if st.button("Delete for good", type="primary"):
                store().upkeep.delete([head.id])
                st.switch_page("pages/sessions.py")

view.show(session_timeline(session, turn), key="timeline", on_pick=player.jump)
player.controls(session, turn)

left, right = st.columns([2, 1], gap="medium")
with left:
    html = session_transcript(session, turn, height="max(22rem, 100vh - 28rem)", dim_later=True)
    view.show(html, key="transcript", on_pick=player.jump)
    on_message, on_session = st.tabs(["Notes on this message", "Notes on the session"])
    with on_message:
        notes.discussion(session, "message", turn)
    with on_session:
        notes.discussion(session, "session", None)
    notes.name_field()
with right:
    html = parts.standing(answer) + render("replay.ways", session, answer, turn, visit.can_write())
    view.show(html + parts.lights(answer) + parts.checklist(answer), key="standing")
