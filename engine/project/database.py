"""Connections to a project or a journal: SQLite, or with a password SQLCipher."""

import secrets
import sqlite3
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from engine.errors import LacunaError, reason
from engine.passwords import PROTECTED, PasswordNeeded

# SQLCipher's salt is the file's first 16 bytes, and all that is not encrypted. Four of them say what the file is.
KEY_ROUNDS = 256_000
_DAMAGE = zlib.error, ValueError, LookupError, TypeError, AttributeError, RecursionError
_LOCKED = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL
_OUT_OF_REACH = (
    sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL,
)  # fmt: skip


def is_protected(path: Path) -> bool:
    """Never ask of a database that this process has open: on Unix, closing any handle drops SQLite's locks."""
    with path.open("rb") as stream:
        return stream.read(len(PROTECTED)) == PROTECTED


def create(path: Path, password: str) -> sqlite3.Connection:
    """`path` is an empty file."""
    database = _connect(path, password)
    if password:
        salt = PROTECTED + secrets.token_bytes(16 - len(PROTECTED))
        database.execute(f"PRAGMA cipher_salt = \"x'{salt.hex()}'\"")
    return database


def unlock(path: Path, name: str, password: str, pragmas: str) -> sqlite3.Connection:
    """Opens a protected database, with `pragmas` before the first reading."""
    if not password:
        raise PasswordNeeded(path, name, is_wrong=False)
    with ExitStack() as on_failure:
        database = _connect(path, password)
        on_failure.callback(database.close)
        try:
            database.executescript(f"{pragmas}; SELECT count(*) FROM sqlite_master")
        except database_errors() as error:
            if _code(error) == sqlite3.SQLITE_NOTADB:
                raise PasswordNeeded(path, name, is_wrong=True) from error
            raise
        on_failure.pop_all()
    return database


def _connect(path: Path, password: str) -> sqlite3.Connection:
    if not password:
        return sqlite3.connect(path, check_same_thread=False)
    import sqlcipher3

    database = sqlcipher3.connect(str(path), check_same_thread=False)
    database.execute("PRAGMA cipher_log_level = NONE")
    # An accent is one character or two, depending on the system where it is typed.
    key = unicodedata.normalize("NFC", password).encode(errors="backslashreplace").decode().replace("'", "''")
    database.execute(f"PRAGMA key = '{key}'")
    database.executescript(f"PRAGMA cipher_compatibility = 4; PRAGMA kdf_iter = {KEY_ROUNDS}")
    return database


def database_errors(*others: type[Exception]) -> tuple[type[Exception], ...]:
    """SQLCipher has classes of its own, and is loaded only for a password."""
    cipher = sys.modules.get("sqlcipher3")
    return (sqlite3.Error, cipher.Error, *others) if cipher else (sqlite3.Error, *others)


def why_unwritten(error: Exception) -> str:
    if isinstance(error, OSError):
        return reason(error)
    return "the disk is full" if _code(error) == sqlite3.SQLITE_FULL else "the disk is full or out of reach"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns whatever the disk or the stored bytes can cause into one sentence."""
    try:
        yield
    except database_errors(OSError, *_DAMAGE) as error:
        if _code(error) in _LOCKED or isinstance(error, PermissionError):
            problem = "is locked by another program, such as a backup; try again in a moment"
        elif _code(error) in _OUT_OF_REACH or isinstance(error, OSError):
            problem = "cannot be read just now; check that its drive or network folder is connected, and try again"
        else:
            problem = "is damaged and cannot be opened; use an earlier copy of it"
        raise LacunaError(f"“{name}” {problem}.") from error


def _code(error: BaseException) -> int:
    """Without the detail that an extended code has in its higher bytes."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
