"""Tells the team's webhooks of incidents and stops. A hook's address is never logged or shown."""

import json
import logging
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from html import escape
from threading import Thread
from typing import Any

import httpx2
from anyio import to_thread
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sdxs import limits, settings
from sdxs.errors import InputError, Unavailable, explain
from sdxs.protocol.results import headline
from sdxs.protocol.terms import Trigger
from sdxs.server import links, runtime
from sdxs.server.http import read_body
from sdxs.store import Store
from sdxs.store.engine import Row, now
from sdxs.store.jobs import Job
from sdxs.store.webhooks import Delivery, Hook

FROM_ENVIRONMENT = "SDXS_WEBHOOK"  # the id of that variable's hook, which is stored without its address
_AT_ONCE = 2000
_LISTED = 10  # incidents in one message
_CLAIM_SECONDS = 120
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5, 3600
_TRIES = 30  # which take most of a day
_log = logging.getLogger(__name__)


def hook_of(fields: dict[str, Any]) -> Hook:
    """Slack's own addresses get its shape unless another is asked for."""
    slack = str(fields.get("url")).strip().startswith("https://hooks.slack.com/")
    try:
        return Hook.model_validate({"shape": "slack" if slack else "json"} | fields)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def adopt_environment(store: Store) -> None:
    if url := settings.get("WEBHOOK"):
        shape = {"shape": shape} if (shape := settings.get("WEBHOOK_SHAPE")) else {}
        try:
            hook = hook_of({"id": FROM_ENVIRONMENT, "url": url} | shape)
        except InputError as error:
            raise InputError(f"SDXS_WEBHOOK: {error}") from None
        store.webhooks.save(hook.model_copy(update={"url": hook.host}))
    elif any(hook.id == FROM_ENVIRONMENT for hook in store.webhooks.all()):
        store.webhooks.remove(FROM_ENVIRONMENT)


class Alerts:
    """An alert is sent at least once: one cut off by a crash is sent again."""

    def __init__(self, store: Store, patience: float | None = None) -> None:
        """Each hook is told in a thread of its own. A step waits `patience` seconds at most for one."""
        self._store, self._patience = store, patience
        self._sending: dict[str, Thread] = {}

    def step(self) -> bool:
        jobs = self._store.jobs.claim("alert", _AT_ONCE, _CLAIM_SECONDS)
        hooks = {hook.id: hook for hook in self._store.webhooks.all()} if jobs else {}
        for id in dict.fromkeys(job.body["hook"] for job in jobs):
            own = [job for job in jobs if job.body["hook"] == id]
            if id not in hooks:
                self._store.jobs.finish(own)
            elif id in self._sending and self._sending[id].is_alive():
                self._store.jobs.postpone(own, _FIRST_PAUSE_SECONDS)
            else:
                self._sending[id] = Thread(target=self._send, args=(hooks[id], own), daemon=True)
                self._sending[id].start()
        for thread in self._sending.values():
            thread.join(self._patience)
        return bool(jobs)

    def _send(self, hook: Hook, jobs: list[Job]) -> None:
        with suppress(Unavailable):  # the jobs are due again when their claim runs out
            self._deliver(hook, jobs)

    def _deliver(self, hook: Hook, jobs: list[Job]) -> None:
        store, before = self._store, self._store.webhooks.delivery(hook.id)
        if before.not_before and before.not_before > now():
            return store.jobs.postpone(jobs, (before.not_before - now()).total_seconds())
        rows = store.webhooks.incidents(job.body["incident_id"] for job in jobs)
        items: dict[str, Row] = {}
        for job in sorted(jobs, key=lambda job: job.body["event"]):  # a stop replaces its incident's opening
            if (row := rows.get(job.body["incident_id"])) and _wanted(hook, job.body["event"], row):
                items[row["id"]] = _item(job.body["event"], row)
        if not items:
            return store.jobs.finish(jobs)
        error, asked = _post(hook, _message(hook, list(items.values())))
        if not error:
            quiet = now() + timedelta(seconds=hook.quiet_seconds)
            store.webhooks.note(hook.id, Delivery(sent_at=now(), not_before=quiet))
            return store.jobs.finish(jobs)
        pause = min(max(_FIRST_PAUSE_SECONDS * 2 ** min(before.failures, 20), asked), _LONGEST_PAUSE_SECONDS)
        later = {"failures": before.failures + 1, "not_before": now() + timedelta(seconds=pause)}
        store.webhooks.note(hook.id, before.model_copy(update={"error": error, "failed_at": now(), **later}))
        spent = [job for job in jobs if job.attempts >= _TRIES]
        _log.warning("webhook %s: %s; %d alerts given up", hook.id, error, len(spent))
        store.jobs.finish(spent)
        return store.jobs.postpone(jobs, pause)


def send_test(store: Store, id: str) -> str:
    """What went wrong, if anything did."""
    hook, link = store.webhooks.get(id), links.base()
    text = "SDX-S: this is a test. Alerts will arrive here."
    plain = {"event": "test", "text": text, "url": link, "count": 0, "incidents": []}
    error, _ = _post(hook, {"text": f"{text} <{link}|Open SDX-S>"} if hook.shape == "slack" else plain)
    failed = store.webhooks.delivery(id).model_copy(update={"error": error, "failed_at": now()})
    store.webhooks.note(id, failed if error else Delivery(sent_at=now()))
    return error


def _wanted(hook: Hook, event: str, row: Row) -> bool:
    filters = {"cause": hook.causes, "source": hook.sources, "model": hook.models}
    return event in hook.events and all(
        not allowed or (row[name] or "unknown") in allowed for name, allowed in filters.items()
    )


def _item(event: str, row: Row) -> Row:
    told = {
        "event": event,
        "headline": headline(row["rule"], Trigger(row["trigger"]), row["rule_title"]),
        "url": links.incident(row["id"]),
    }
    return row | told | {"time": row["time"].isoformat()}


def _message(hook: Hook, items: list[Row]) -> Row:
    items.sort(key=lambda item: (item["event"] != "safe_stop", item["time"]))
    first, stops = items[0], sum(item["event"] == "safe_stop" for item in items)
    if len(items) == 1:
        link = first["url"]
        text = f"SDX-S {'SAFE-STOP, a person is needed' if stops else 'incident'}: {first['headline']}"
    else:
        link = f"{links.base()}/incidents"
        causes = ", ".join(f"{n} {cause}" for cause, n in Counter(i["cause"] for i in items).most_common())
        text = f"SDX-S: {len(items):,} incidents ({causes})" + (f", {stops:,} in SAFE-STOP" if stops else "")
    listed = items[:_LISTED]
    if hook.shape == "json":
        return {"event": first["event"], "text": text, "url": link, "count": len(items), "incidents": listed}
    heading = f"<{link}|{text}>"
    blocks = [_section("mrkdwn", f"*{heading}*")]
    for item in listed:
        if len(items) > 1:
            stopped = "SAFE-STOP: " if item["event"] == "safe_stop" else ""
            blocks.append(_section("mrkdwn", f"<{item['url']}|{stopped}{item['headline']}>"))
        about = " · ".join(filter(None, (item["cause"], item["model"], item["title"])))
        said = f"{about[:150]}\nSaid: {item['quote'][:200]}\nExpected: {item['expected'][:200]}"
        blocks.append(_section("plain_text", escape(said, quote=False)))
    return {"text": heading, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _section(kind: str, text: str) -> Row:
    return {"type": "section", "text": {"type": kind, "text": text}}


def _post(hook: Hook, body: Row) -> tuple[str, int]:
    """The error, in words that hold neither the address nor the reply, and the pause that was asked for."""
    logging.getLogger("httpx2").setLevel(logging.WARNING)  # below that, it logs each address
    url = settings.get("WEBHOOK") if hook.id == FROM_ENVIRONMENT else hook.url
    try:
        with httpx2.stream("POST", url, json=body, timeout=10) as reply:
            asked = reply.headers.get("retry-after", "")[:6]
            error = "" if reply.is_success else f"the receiver answered {reply.status_code}"
            return error, int(asked) if asked.isdecimal() else 0
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        return f"the receiver cannot be reached ({type(error).__name__})", 0


def _shown(hook: Hook) -> Row:
    delivery = runtime.store().webhooks.delivery(hook.id)
    return hook.model_dump(mode="json") | {"url": hook.host} | delivery.model_dump(mode="json")


def _list(_: Request) -> Response:
    return JSONResponse({"items": [_shown(hook) for hook in runtime.store().webhooks.all()]})


async def _add(request: Request) -> Response:
    try:
        fields = json.loads(await read_body(request, limits.MB))
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or "id" in fields:
        raise InputError('the request body must be a JSON object with no id, such as {"url": "https://…"}')
    hook = await to_thread.run_sync(runtime.store().webhooks.save, hook_of(fields))
    return JSONResponse(await to_thread.run_sync(_shown, hook), 201)


def _remove(request: Request) -> Response:
    webhooks = runtime.store().webhooks
    webhooks.remove(webhooks.get(request.path_params["id"]).id)
    return Response(status_code=204)


def _test(request: Request) -> Response:
    error = send_test(runtime.store(), request.path_params["id"])
    return JSONResponse({"delivered": not error, "error": error})


ROUTES = [
    Route("/webhooks", _list),
    Route("/webhooks", _add, methods=["POST"]),
    Route("/webhooks/{id}", _remove, methods=["DELETE"]),
    Route("/webhooks/{id}/test", _test, methods=["POST"]),
]
