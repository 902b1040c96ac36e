"""Our own JSONL export."""

from sdxs.errors import InputError
from sdxs.importers.base import RecordFormat
from sdxs.protocol.archive import Archive
from sdxs.wire.values import Json


def _read(record: Json) -> Archive:
    if record["sdxs_archive"] != 1:
        raise InputError("this export comes from a newer version of SDX-S; upgrade to read it")
    return Archive.model_validate(record)


FORMAT = RecordFormat(lambda record: "sdxs_archive" in record, _read)
