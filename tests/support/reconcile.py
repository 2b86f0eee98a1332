"""Sets a running server's reconcile going, at a moment of the caller's choice."""
import contextlib
import sqlite3

from support.server import Server


def order_reconcile(server: Server) -> None:
    """Queues the job as its schedule would."""
    with contextlib.closing(sqlite3.connect(server.env["MERGEBOT_STORE"], timeout=60)) as store, store:
        store.execute("INSERT INTO jobs (state, repo_key, repository, installation, kind, subject, is_background,"
                      " attempts, crashes, queued_at, due_us, causes, hints)"
                      " VALUES (0, '', '', 0, 'reconcile', '', 1, 0, 0, 0, 0, 'schedule', '')")
