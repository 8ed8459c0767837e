"""Results kept between runs, each under a digest of everything that it depends on."""

from __future__ import annotations

import json
import sqlite3
import time
from collections import Counter
from contextlib import suppress
from typing import Final

from m2v_gates.storage import cache_folder, digest
from m2v_gates.typed_json import Json

_FILE: Final = "results-1.sqlite"
_KEPT_ROWS: Final = 400_000


class Cache:
    """JSON values by key, in SQLite. Each write is a transaction of its own.

    A row with a wrong checksum is a miss. If the file fails, the run goes on without it.
    """

    def __init__(self, *, read: bool = True, write: bool = True) -> None:
        self.counts = Counter(hits=0, misses=0)
        self.trouble: str | None = None
        """Why the file could not be used."""
        self._read = read
        self._path = cache_folder() / _FILE
        self._database: sqlite3.Connection | None = None
        if write:
            try:
                self._open()
            except (OSError, sqlite3.Error) as error:
                self._give_up(error)

    def get(self, key: str) -> Json:
        """The value, or None. The caller decides whether it counts as a hit."""
        if not self._read:
            return None
        for value, check in self._run("SELECT value, checksum FROM results WHERE key = ?", key):
            if check == digest(key, value):
                plain: Json = json.loads(value)
                return plain
        return None

    def put(self, key: str, plain: object) -> None:
        value = json.dumps(plain)
        self._run("REPLACE INTO results VALUES (?, ?, ?)", key, value, digest(key, value))

    def count(self, hit: bool) -> None:
        self.counts["hits" if hit else "misses"] += 1

    def close(self) -> None:
        """Drop the oldest rows beyond the limit, and close the file."""
        self._run(
            "DELETE FROM results WHERE rowid < (SELECT max(rowid) FROM results) - ?", _KEPT_ROWS
        )
        if self._database is not None:
            self._database.close()
            self._database = None

    def _open(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        self._database.execute("PRAGMA synchronous = OFF")
        for _ in range(50):  # this one statement fails at once if another process is opening it
            with suppress(sqlite3.OperationalError):
                self._database.execute("PRAGMA journal_mode = WAL")
                break
            time.sleep(0.02)
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT, checksum TEXT)"
        )

    def _run(self, statement: str, *values: object) -> list[tuple[str, str]]:
        if self._database is not None:
            try:
                return self._database.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                self._give_up(error)
        return []

    def _give_up(self, error: Exception) -> None:
        self.trouble = f"the cache {self._path} was not used: {error}"
        if self._database is not None:
            self._database.close()
            self._database = None
        if type(error) is sqlite3.DatabaseError:  # damaged, so the next run starts afresh
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    self._path.with_name(_FILE + suffix).unlink()
