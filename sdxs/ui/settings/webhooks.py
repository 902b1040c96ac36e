"""Where alerts go."""

import streamlit as st

from sdxs.protocol.terms import Dimension
from sdxs.server import alerts, links
from sdxs.server.runtime import store
from sdxs.ui import parts, view
from sdxs.ui.render import render
from sdxs.ui.settings.roles import by_admin

_SHAPES = {"": "Tell from the address", "json": "Plain JSON", "slack": "Slack"}
_EVENTS = {"incident": "An incident opens", "safe_stop": "A session reaches SAFE-STOP"}


def show() -> None:
    webhooks = store().webhooks
    st.caption(
        "A webhook is told of each incident and SAFE-STOP in live sessions, with its link."
        " Imports of old history stay silent, and a failed delivery is tried again for most of a day."
    )
    if hooks := webhooks.all():
        rows = [(hook, webhooks.delivery(hook.id)) for hook in hooks]
        view.show(render("settings.webhooks", rows, alerts.FROM_ENVIRONMENT), key="webhooks", on_pick=_act)
        if links.local_only(links.base()):
            text = "The links in alerts work only on this machine. Set SDXS_PUBLIC_URL to the team's address."
            view.show(parts.notice(text), key="local_links")
    choices = store().lists.choices()
    with st.form(f"webhook_{len(hooks)}"):
        st.markdown("**Add a webhook**")
        address, shape = st.columns([2, 1])
        address.text_input(
            "Address",
            type="password",
            autocomplete="off",
            placeholder="https://hooks.slack.com/services/…",
            help="It is a credential, so only its host is shown afterwards.",
            key="hook_url",
        )
        shape.selectbox("Format", list(_SHAPES), format_func=_SHAPES.__getitem__, key="hook_shape")
        events, quiet = st.columns([2, 1])
        events.pills(
            "When",
            list(_EVENTS),
            selection_mode="multi",
            default=list(_EVENTS),
            format_func=_EVENTS.__getitem__,
            key="hook_events",
        )
        quiet.number_input(
            "Seconds between messages, at least",
            0,
            86_400,
            30,
            help="What happens in between is sent as one message.",
            key="hook_quiet_seconds",
        )
        causes, models, sources = st.columns(3)
        causes.multiselect("Causes", list(Dimension), placeholder="All", key="hook_causes")
        for column, name in ((models, "model"), (sources, "source")):
            column.multiselect(
                f"{name.title()}s",
                choices[name],
                placeholder="All",
                accept_new_options=True,
                key=f"hook_{name}s",
            )
        st.form_submit_button("Add webhook", type="primary", on_click=_add)


@by_admin
def _add() -> None:
    names = ("url", "shape", "events", "quiet_seconds", "causes", "models", "sources")
    fields = {name: st.session_state[f"hook_{name}"] for name in names}
    if not fields["shape"]:
        del fields["shape"]
    store().webhooks.save(alerts.hook_of(fields))
    st.session_state["hook_url"] = ""


@by_admin
def _act(picked: str) -> None:
    action, _, id = picked.partition(" ")
    if action == "remove":
        store().webhooks.remove(id)
    else:
        st.toast("The test failed" if alerts.send_test(store(), id) else "The test was delivered")
