"""Every version of the profile that was ever saved, and which one is active."""

from sdxs.checks import catalog
from sdxs.errors import NotFound
from sdxs.protocol.profile import DEFAULT, Profile
from sdxs.protocol.record import Record, Time
from sdxs.store.engine import Db, Engine, now


class ProfileLogEntry(Record):
    """Someone saved or activated a version."""

    author: str
    note: str
    time: Time
    activated: bool


class Version(Record):
    version: str
    author: str
    note: str
    saved_at: Time
    activated_at: Time | None
    log: tuple[ProfileLogEntry, ...] = ()  # oldest first


class Profiles:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known = {DEFAULT.version: DEFAULT}  # a version's content never changes

    def active(self) -> Profile:
        """The one that new sessions get. A stored session keeps its own until it is checked again."""
        with self._engine.read() as db:
            return self.active_in(db)

    def active_in(self, db: Db) -> Profile:
        return self.at(db, self.active_version(db))

    def get(self, version: str) -> Profile:
        with self._engine.read() as db:
            return self.at(db, version)

    def versions(self) -> list[Version]:
        """Newest first."""
        sql = "SELECT version, author, note, saved_at, activated_at FROM profiles ORDER BY saved_at DESC"
        with self._engine.read() as db:
            log = db.query("SELECT * FROM profile_log ORDER BY time")
            return [
                Version(
                    **row,
                    log=tuple(ProfileLogEntry(**deed) for deed in log if deed["version"] == row["version"]),
                )
                for row in db.query(sql)
            ]

    def sessions_behind(self) -> int:
        """How many sessions another profile, or another version of the detectors, assessed."""
        sql = "SELECT count(*) FROM sessions WHERE profile_version <> ? OR detector_version <> ?"
        with self._engine.read() as db:
            return int(db.value(sql, self.active_version(db), catalog.version()))

    def sessions_by_older_rules(self) -> int:
        with self._engine.read() as db:
            return int(
                db.value("SELECT count(*) FROM sessions WHERE detector_version <> ?", catalog.version())
            )

    def save(self, profile: Profile, author: str, note: str = "", *, activate: bool = False) -> None:
        """Keep a version. Activating an older one is a rollback."""
        with self._engine.write("profiles") as db:
            for one, by, why in ((DEFAULT, "SDX-S", "Built in"), (profile, author, note)):
                if not db.query("SELECT 1 FROM profiles WHERE version = ?", one.version):
                    row = {"version": one.version, "author": by, "note": why, "saved_at": now()}
                    db.insert("profiles", [row | {"body": one.compact()}])
            deed = {"version": profile.version, "author": author, "note": note, "activated": activate}
            last = db.query(
                "SELECT version, author, note, activated FROM profile_log ORDER BY time DESC LIMIT 1"
            )
            if last != [deed] and (note or not activate or self.active_version(db) != profile.version):
                db.insert("profile_log", [deed | {"time": now()}])
            if activate:
                db.query("UPDATE profiles SET activated_at = ? WHERE version = ?", now(), profile.version)

    @staticmethod
    def active_version(db: Db) -> str:
        sql = "SELECT version FROM profiles WHERE activated_at IS NOT NULL ORDER BY activated_at DESC LIMIT 1"
        return db.value(sql) or DEFAULT.version

    def at(self, db: Db, version: str) -> Profile:
        if version not in self._known:
            body = db.value("SELECT body FROM profiles WHERE version = ?", version)
            if body is None:
                raise NotFound(f"there is no profile version {version[:100]!r}")
            self._known[version] = Profile.parse(body)
        return self._known[version]
