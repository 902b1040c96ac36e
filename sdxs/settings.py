"""The settings that come from the environment."""

import os
from pathlib import Path

from platformdirs import user_data_path

USUAL_ADDRESS = "http://localhost:8501"
_PACKAGE = Path(__file__).parent
_INSTALLED = (_PACKAGE / "_app").is_dir()

APP_FOLDER = _PACKAGE / "_app" if _INSTALLED else _PACKAGE.parent  # holds app.py, pages/ and data/examples/


def get(name: str, default: str = "") -> str:
    """The variable `SDXS_<name>`."""
    return os.environ.get(f"SDXS_{name}", "").strip() or default


def listed(name: str, default: str = "") -> list[str]:
    return get(name, default).replace(",", " ").split()


def is_postgres(location: str) -> bool:
    return location.startswith(("postgresql://", "postgres://"))


def data_folder() -> Path:
    """Beside the database file, if there is one."""
    if (location := get("DB")) and not is_postgres(location):
        return Path(location).expanduser().absolute().parent
    return user_data_path("sdxs") if _INSTALLED else APP_FOLDER / "data"


def rules_file() -> Path | None:
    """A Python file with a team's own rules. It is run as code, so only the environment may name it."""
    return Path(name).expanduser().absolute() if (name := get("RULES")) else None


def database() -> str:
    return get("DB") or str(data_folder() / "sdxs.duckdb")


def address_file() -> Path:
    """Where the running app says how to reach it."""
    return Path(database() + ".running").expanduser()


def hook_folder() -> Path:
    folder = data_folder() / "hook"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def playground_folder() -> Path:
    """Holds a folder of files for each playground session, named by its id."""
    return data_folder() / "playground"
