"""A frozen transformer's outputs on disk, so that each training text is paid for once."""

import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from overtone.errors import SettingError

_DEFAULT_CAP_GB = 10


class OutputCache:
    """Keyed by hashes, so it holds no text. Past its cap, the least recently used entries go."""

    def __init__(self, namespace: str) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        folder = Path(os.environ.get("OVERTONE_CACHE") or home / "overtone")
        self.path, self.namespace = folder / "outputs.sqlite", namespace
        self._process, self._lock = os.getpid(), threading.Lock()
        try:
            self.cap = float(os.environ.get("OVERTONE_CACHE_GB", _DEFAULT_CAP_GB)) * 1e9
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.db = sqlite3.connect(self.path, timeout=600, check_same_thread=False)
            self.db.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")
            self.db.execute(
                "CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, size INT, used REAL)"
            )
        except (OSError, ValueError, sqlite3.Error) as error:
            raise SettingError(
                f"Cannot keep a cache in {folder}: {error}. Set OVERTONE_CACHE to a writable "
                "folder, and OVERTONE_CACHE_GB to a number."
            ) from None

    def missing(self, texts: Sequence[str]) -> list[str]:
        """The distinct texts that have no entry. Those that have one count as used now."""
        touch, now = "UPDATE uses SET used = ? WHERE key = ?", time.time()
        with self.db:
            return [
                t
                for t in dict.fromkeys(texts)
                if not self.db.execute(touch, (now, self._key(t))).rowcount
            ]

    def make_room(self, size: float) -> None:
        if size > self.cap:
            raise SettingError(
                f"The transformer's outputs need {size / 1e9:.1f} GB, over the cache's cap of "
                f"{self.cap / 1e9:g} GB. Raise OVERTONE_CACHE_GB, or use its word table "
                "(vectors=hf:NAME)."
            )
        running = "SELECT key, SUM(size) OVER (ORDER BY used DESC, key) AS total FROM uses"
        with self.db:
            old = self.db.execute(
                f"SELECT key FROM ({running}) WHERE total > ?", (self.cap - size,)
            ).fetchall()
            for table in ("outputs", "uses"):
                self.db.executemany(f"DELETE FROM {table} WHERE key = ?", old)

    def put(self, texts: Sequence[str], values: Sequence[bytes]) -> None:
        with self.db:
            for key, value in zip(map(self._key, texts), values, strict=True):
                self.db.execute("REPLACE INTO outputs VALUES (?, ?)", (key, value))
                self.db.execute(
                    "REPLACE INTO uses VALUES (?, ?, ?)", (key, len(value), time.time())
                )

    def get(self, text: str) -> bytes | None:
        if os.getpid() != self._process:  # a connection must not cross a fork
            return None
        with self._lock:
            query = self.db.execute("SELECT value FROM outputs WHERE key = ?", (self._key(text),))
            return (query.fetchone() or [None])[0]

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self.namespace}\0{text}".encode(errors="surrogatepass")).digest()
