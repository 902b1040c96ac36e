"""What happened, and was it fixed?"""

import streamlit as st

from sdxs.errors import NotFound
from sdxs.server import links
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import filters, notes, parts, share, triage, view, visit, welcome
from sdxs.ui.render import render
from sdxs.ui.story import Story, answer_at, session_timeline, session_transcript

try:
    row = store().lists.incident(st.query_params.get("id", ""))
    story = Story(visit.followed_session(row.session_id), row.id)
except NotFound:
    welcome.not_found("incident", "incidents")
session, incident = story.session, story.incident
turn = visit.turn(session, incident.opened_at)
url = links.incident(incident.id, st.context.url) + ("" if turn == incident.opened_at else f"&turn={turn}")

with st.container(horizontal=True, vertical_alignment="center"):
    back = filters.query(st.session_state.get("queue", Filter()))
    view.show(render("incident.crumbs", story, back), key="crumbs")
    view.show(render("incident.ways", session.head.id, turn, visit.can_write()), key="ways", fit=True)
    share.copy_link(url)
    share.incident_menu(story, url)

view.show(render("incident.summary", story), key="summary", on_pick=visit.go_to_turn)
triage.verdict_bar(story)
view.show(session_timeline(session, turn), key="timeline", on_pick=visit.go_to_turn)

left, right = st.columns([5, 3], gap="medium")
with left:
    st.subheader("Conversation", anchor=False)
    view.show(session_transcript(session, turn, height="36rem"), key="transcript", on_pick=visit.go_to_turn)
with right:
    st.subheader("Discussion", anchor=False)
    triage.handling(story)
    notes.name_field()
    notes.discussion(session, "incident", incident.opened_at)

panels = [
    parts.dashboard(answer_at(session, turn)),
    parts.checklist(story.latest),
    parts.anchor(incident.anchor),
]
html = render("incident.attempts", story) + render("incident.panels", panels)
view.show(html, key="recovery", on_pick=visit.go_to_turn)
