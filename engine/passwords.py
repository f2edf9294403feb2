"""The passwords given for files, in memory only.

A reader takes its file's password from here, and raises `PasswordNeeded` if that does not open it. The window's job
runner and the command line then ask, and try again, so nothing between them and the reader handles passwords.
"""

from pathlib import Path

from engine.errors import LacunaError
from engine.paths import resolved

PROTECTED = b"\x89LCN"  # how a protected project's file begins
_given: dict[Path, str] = {}


class PasswordNeeded(LacunaError):
    def __init__(self, path: Path, name: str, is_wrong: bool) -> None:
        super().__init__(path, name, is_wrong)  # as pickle needs them, to leave a child process
        self.path, self.name, self.is_wrong = path, name, is_wrong

    def __str__(self) -> str:
        if self.is_wrong:
            return f"That is not the password of “{self.name}”."
        return f"“{self.name}” is protected by a password."


def give_password(path: Path, password: str) -> None:
    _given[resolved(path)] = password


def password_of(path: Path | None) -> str:
    """Empty where none was asked for."""
    return _given.get(resolved(path), "") if path and _given else ""


def forget_passwords(but: Path | None = None) -> None:
    kept = password_of(but)
    _given.clear()
    if but and kept:
        give_password(but, kept)
