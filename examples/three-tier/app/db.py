"""The database: it lists its products for whoever has the token."""

import os
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from common import DB_PORT, serve

DATABASE, TOKEN = Path("/var/lib/shop/shop.db"), Path("/var/lib/shop/token")


def seed() -> None:
    os.umask(0o077)
    with closing(sqlite3.connect(DATABASE)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS products (name TEXT PRIMARY KEY)")
        database.execute("INSERT OR IGNORE INTO products VALUES ('apples'), ('pears')")
    if not TOKEN.exists():
        TOKEN.write_text(secrets.token_hex(24))


def answer(token: str) -> str:
    if not secrets.compare_digest(token.encode(), TOKEN.read_bytes()):
        raise PermissionError("wrong token")
    with closing(sqlite3.connect(DATABASE)) as database:
        return ", ".join(name for (name,) in database.execute("SELECT name FROM products ORDER BY name"))


seed()
serve(DB_PORT, answer)
