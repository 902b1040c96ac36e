"""How did it get there?"""

import streamlit as st

from sdxs.errors import NotFound
from sdxs.server import links
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import notes, parts, player, recheck, request, share, story, view, welcome, zoom
from sdxs.ui.incident_report import answer_at, as_known, session_timeline, session_transcript
from sdxs.ui.judge import ask, status
from sdxs.ui.render import render

try:
    session = request.followed_session(st.query_params.get("id", ""))
except NotFound:
    welcome.not_found("session", "sessions")
head = session.head
profile = store().profiles.get(head.profile_version)
found = player.first_match(session, st.query_params.pop("find", ""))
if found is not None:
    request.go_to_turn(found)
turn = request.turn(session, head.messages - 1)
then = as_known(session, turn)
answer = answer_at(then, turn)

recheck.notice(head)
with st.container(horizontal=True, vertical_alignment="center"):
    view.show(render("replay.heading", session), key="heading")
    share.copy_link(links.replay(head.id, turn, st.context.url))
    ask.menu(Filter(session=head.id))
    share.export_menu(Filter(session=head.id))
    if request.can_write():
        player.delete_menu(head.id)

stretch = zoom.stretch(session, turn)
worst = None if "turn" in st.query_params else head.worst_at
html = session_timeline(then, turn, profile, stretch=stretch, zooms=True, focus=worst)
view.show(html, key="timeline", on_pick=zoom.or_else(player.jump))
with st.container(horizontal=True, vertical_alignment="center"):
    in_story = player.view_switch(session)
    player.controls(session, turn)
    notes.menu(session, turn)

if in_story:
    focus = turn if worst is None else worst
    html = story.cost(session, profile) + story.lines(then, profile, focus, stretch)
    view.show(html + render("replay.notes", session), key="story", on_pick=player.open_from_story)
else:
    left, right = st.columns([2, 1], gap="medium")
    with left:
        html = session_transcript(then, turn, height="max(22rem, 100vh - 28rem)", dim_later=True)
        html += story.cost(session, profile) + render("replay.notes", session)
        view.show(html, key="transcript", on_pick=player.jump)
    with right:
        html = parts.standing(answer) + render("replay.ways", session, answer, turn, request.can_write())
        html += status.of_session(session, turn) + parts.lights(answer)
        view.show(html + parts.checklist(answer), key="standing")
