"""Long texts, cut into pieces. DuckDB reads 2,048 rows at once, so no row may be large.

A row of `messages` or `fragments` keeps the first piece of each text, and the count of its further `pieces`.
"""

from collections.abc import Iterable, Sequence

from sdxs.store.engine import Db, Row

SIZE = 16_000  # characters
_OVERLAP = 200  # the longest search, so that a match lies whole in some piece
KEYS = {"messages": "idx", "fragments": "key"}
_TEXTS = {"messages": ("text", "body"), "fragments": ("body",)}


def insert(db: Db, table: str, rows: Iterable[Row]) -> None:
    firsts, further = [], []
    for row in rows:
        texts = {name: row[name] for name in _TEXTS[table]}
        count = max(0, max(map(len, texts.values())) - _OVERLAP - 1) // SIZE
        firsts.append(
            row | {name: text[: SIZE + _OVERLAP] for name, text in texts.items()} | {"pieces": count}
        )
        for part in range(1, count + 1):
            piece = {name: text[part * SIZE : (part + 1) * SIZE + _OVERLAP] for name, text in texts.items()}
            place = {
                "session_id": row["session_id"],
                "idx": row.get("idx"),
                "key": row.get("key"),
                "part": part,
            }
            further.append(place | {"text": "", "body": ""} | piece)
    db.insert(table, firsts)
    db.insert("pieces", further)


def whole(db: Db, table: str, rows: Sequence[Row]) -> Sequence[Row]:
    """Gives these rows their full texts."""
    key = KEYS[table]
    cut = {(row["session_id"], row[key]): [row] for row in rows if row["pieces"]}
    sql = f"SELECT * FROM pieces WHERE {key} IS NOT NULL AND session_id IN ?"
    for piece in sorted(db.among(sql, {id for id, _ in cut}), key=lambda piece: piece["part"]):
        cut.get((piece["session_id"], piece[key]), []).append(piece)
    for row, *further in cut.values():
        for name in _TEXTS[table]:
            row[name] += "".join(piece[name][_OVERLAP:] for piece in further)
    return rows
