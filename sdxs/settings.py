"""The settings that come from the environment."""

import os
from pathlib import Path

from platformdirs import user_data_path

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


def database() -> str:
    return get("DB") or str(data_folder() / "sdxs.duckdb")


def playground_folder() -> Path:
    """Holds a folder of files for each playground session, named by its id."""
    return data_folder() / "playground"
