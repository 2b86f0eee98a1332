"""Builds preload.c, and answers the questions that it asks from inside the program."""
from __future__ import annotations

import contextlib
import socket
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path


def build(folder: Path) -> Path:
    library = folder / "preload.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library, Path(__file__).with_name("preload.c"),
                    "-lsqlite3"], check=True)
    return library


class StoreWatch:
    """`allows` takes a commit's steps and whether it has taken effect. It returns False to fail the commit."""

    def __init__(self, path: Path, allows: Callable[[list[str], bool], bool]) -> None:
        self.path = path
        self._allows = allows
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(str(path))
        self._socket.listen()
        self._thread = threading.Thread(target=self._answer, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._socket.close()

    def _answer(self) -> None:
        while True:
            try:
                connection, _ = self._socket.accept()
            except OSError:
                return
            with contextlib.suppress(ConnectionError), connection, connection.makefile() as lines:
                moment, *steps = lines.readline().rstrip("\n").split("\t")
                connection.sendall(b"y" if self._allows(steps, moment == "after") else b"n")
