"""What happened, and was it fixed?"""

import streamlit as st

from sdxs.errors import NotFound
from sdxs.server import links
from sdxs.server.runtime import store
from sdxs.ui import filters, notes, parts, recheck, request, share, triage, view, welcome, zoom
from sdxs.ui.incident_report import IncidentReport, answer_at, session_timeline, session_transcript
from sdxs.ui.render import render

try:
    row = store().lists.incident(st.query_params.get("id", ""))
    report = IncidentReport(request.followed_session(row.session_id), row.id)
except NotFound:
    welcome.not_found("incident", "incidents")
session, incident = report.session, report.incident
turn = request.turn(session, incident.opened_at)
url = links.incident(incident.id, st.context.url) + ("" if turn == incident.opened_at else f"&turn={turn}")

recheck.notice(session.head)
with st.container(horizontal=True, vertical_alignment="center"):
    back = filters.query(filters.current())
    view.show(render("incident.crumbs", report, back), key="crumbs")
    known = max(turn, answer_at(session, turn).revised_at or 0)  # Replay shows a rejection once it arrives
    view.show(render("incident.ways", session.head.id, known, request.can_write()), key="ways", fit=True)
    share.copy_link(url)
    share.incident_menu(report, url)

view.show(render("incident.summary", report), key="summary", on_pick=request.go_to_turn)
triage.verdict_bar(report)
profile = store().profiles.get(session.head.profile_version)
html = session_timeline(session, turn, profile, stretch=zoom.stretch(session, turn), zooms=True)
view.show(html, key="timeline", on_pick=zoom.or_else(request.go_to_turn))

left, right = st.columns([5, 3], gap="medium")
with left:
    st.subheader("Conversation", anchor=False)
    view.show(session_transcript(session, turn, height="36rem"), key="transcript", on_pick=request.go_to_turn)
with right:
    st.subheader("Discussion", anchor=False)
    triage.handling(report)
    notes.name_field()
    notes.discussion(session, "incident", incident.opened_at, incident.id)

panels = [
    parts.dashboard(answer_at(session, turn)),
    parts.checklist(report.latest),
    parts.anchor(incident.anchor),
]
html = render("incident.attempts", report) + render("incident.panels", panels)
view.show(html, key="recovery", on_pick=request.go_to_turn)
