"""The ways in and the operator's deeds, in few words. The conversations are scripted."""

import csv
import io

from sdxs.importers.traces import otel
from sdxs.importers.traces.assembly import assemble
from sdxs.importers.traces.fragments import Batch
from sdxs.server import links
from sdxs.store import Filter
from sdxs.store.export import ExportLinks, export
from tests.cases import conversation
from tests.importers.samples import chat, inference, otlp, span


def turn(number, wrong=False):
    """A question and its answer. A wrong one changes a figure, and so opens an incident."""
    thing, price = ("rent", "salary", "deposit", "pension", "loan", "fee")[number], 530 + 110 * number
    return f"My {thing} is ${price}. Please note it.", f"Your {thing} is ${price + 47 * wrong}."


def send(store, *spans):
    batch = Batch.of(otel.from_json(otlp(*spans)))
    assert store.merge_fragments(batch.fragments, batch.sessions, assemble) == {}


def trace(store, number, *texts, session="s"):
    """One call of a model, in a trace of its own."""
    send(store, span(number + 1, inference(*texts, session=session), trace=number + 1))


def bring(store, *texts, id="s"):
    return store.save([conversation(chat(*texts)["messages"], id, source="openai")])[0]


def texts_of(store, id="s"):
    return [message.text for message in store.session(id).messages]


def table(store, format="csv", of=None, **filter):
    text = "".join(
        export(store.lists, format, Filter(**filter), ExportLinks(links.incident, links.replay), of)
    )
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
