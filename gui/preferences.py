"""The little that the program remembers between runs."""

import hashlib
from pathlib import Path

from platformdirs import user_config_path, user_documents_path
from PySide6.QtCore import QSettings

_MOST_RECENT = 8


def stored() -> QSettings:
    return QSettings(str(user_config_path("Lacuna", appauthor=False) / "preferences.ini"), QSettings.Format.IniFormat)


def last_folder() -> Path:
    return Path(str(stored().value("folder", str(user_documents_path()))))


def remember_folder(path: Path) -> Path:
    stored().setValue("folder", str(path.parent))
    return path


def recent_files() -> list[Path]:
    return [Path(line) for line in str(stored().value("recent", "")).splitlines()]


def remember_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    stored().setValue("recent", "\n".join(map(str, list(paths)[:_MOST_RECENT])))


def forget_files() -> None:
    stored().remove("recent")
    stored().remove("aids")


def project_of_aid(aid: str) -> Path | None:
    """The project that was last saved with this aid, given as its content."""
    return Path(path) if (path := str(stored().value(_aid_key(aid), ""))) else None


def remember_project_of_aid(aid: str, project: Path) -> None:
    stored().setValue(_aid_key(aid), str(project.absolute()))


def _aid_key(aid: str) -> str:
    return f"aids/{hashlib.sha256(aid.encode()).hexdigest()}"
