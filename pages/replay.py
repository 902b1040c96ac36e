"""How did it get there?"""

import streamlit as st

from sdxs.errors import NotFound
from sdxs.server import links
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
        player.delete_menu(head.id)

view.show(session_timeline(session, turn), key="timeline", on_pick=player.jump)
with st.container(horizontal=True, vertical_alignment="center"):
    player.controls(session, turn)
    notes.menu(session, turn)

left, right = st.columns([2, 1], gap="medium")
with left:
    html = session_transcript(session, turn, height="max(22rem, 100vh - 28rem)", dim_later=True)
    html += render("replay.notes", session)
    view.show(html, key="transcript", on_pick=player.jump)
with right:
    html = parts.standing(answer) + render("replay.ways", session, answer, turn, visit.can_write())
    view.show(html + parts.lights(answer) + parts.checklist(answer), key="standing")
