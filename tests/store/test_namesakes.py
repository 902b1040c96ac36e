from itertools import chain

import pytest

from sdxs.importers import read
from sdxs.server.imports import saving


def table(topic, turns=2, ids="123", header="chat"):
    rows = (
        f"{id},{role},{'Hello' if not turn else f'{topic} {id} {turn}'}\n"
        for id in ids
        for turn in range(turns)
        for role in ("user", "assistant")
    )
    return list(read(f"{header},role,text\n{''.join(rows)}".encode()))


def statuses(store, *tables):
    return [saved.status for saved in saving(store, chain(*tables))]


@pytest.mark.parametrize("together", [False, True])
def test_files_that_number_their_chats_alike_are_not_branches(store, together):
    files = [table("tea"), table("rain"), table("maps")]
    saved = [one for part in ([chain(*files)] if together else files) for one in saving(store, part)]
    assert [(one.status, store.head(one.id).parent_id) for one in saved] == [("new", None)] * 9
    assert [one.id for one in saved[:3]] == ["1", "2", "3"]
    assert statuses(store, *reversed(files)) == ["unchanged"] * 9
    assert statuses(store, table("rain", turns=3, ids="1234")) == ["grown"] * 3 + ["new"]
    assert store.overview.stats()["sessions"] == 10


def test_what_was_stored_as_a_branch_is_found_again(store):
    assert [saved.status for saved in store.save(table("tea") + table("rain"))][3:] == ["branched"] * 3
    assert statuses(store, table("rain"), table("tea", turns=3)) == ["unchanged"] * 3 + ["grown"] * 3


def test_a_chat_stored_without_its_id_is_found_again(store):
    [nameless] = store.save([table("tea", ids="1")[0].model_copy(update={"id": None})])
    for turns, status in ((2, "unchanged"), (3, "grown"), (3, "unchanged")):
        [saved] = saving(store, table("tea", turns, ids="1", header="ticket"))
        assert (saved.id, saved.status) == (nameless.id, status)


def test_a_chat_that_diverges_later_is_still_a_branch(store):
    [first] = table("tea", turns=3, ids="1")
    edited = (*first.messages[:-1], first.messages[-1].model_copy(update={"text": "Other"}))
    assert statuses(store, [first], [first.model_copy(update={"messages": edited})]) == ["new", "branched"]
