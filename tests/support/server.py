"""Runs `mergebot serve` on free loopback ports, and talks to it."""
from __future__ import annotations

import hashlib
import hmac
import http.client
import json
import os
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from support.bot import BINARY, Bot

SECRET = "a secret for tests"
T = TypeVar("T")


def wait_for(condition: Callable[[], T], what: Callable[[], str] = lambda: "", seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {what()}"
        time.sleep(0.02)
    return value


def sign(body: bytes, secret: str = SECRET) -> str:
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def request(address: str, method: str, path: str, body: bytes | None = None,
            headers: Mapping[str, str] | None = None) -> tuple[int, str]:
    connection = http.client.HTTPConnection(address, timeout=30)
    try:
        connection.request(method, path, body, dict(headers or {}))
        reply = connection.getresponse()
        return reply.status, reply.read().decode(errors="replace")
    finally:
        connection.close()


class Server:
    """It can be stopped and started again: it keeps its store and its port."""

    def __init__(self, home: Path, forge_url: str, token: str, owners: str = "acme") -> None:
        self.bot = Bot(home, home)  # for commands on the same store
        self.env = self.bot.env
        self.env |= {"MERGEBOT_LISTEN": "127.0.0.1:0", "MERGEBOT_STATUS_LISTEN": "127.0.0.1:0",
                     "MERGEBOT_WEBHOOK_SECRET": SECRET, "MERGEBOT_OWNERS": owners, "MERGEBOT_FORGE_URL": forge_url,
                     "GH_TOKEN": token, "MERGEBOT_STORE": str(home / "store.db"),
                     "MERGEBOT_RECONCILE": "off"}  # or the clock's tenth minute would add work to any test
        self.binary = BINARY
        self.options: list[str] = []
        self.log_path = home / "server.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.address = self.status_address = ""

    @property
    def webhook_url(self) -> str:
        return f"http://{self.address}/webhook"

    @property
    def log(self) -> list[dict[str, Any]]:
        lines = self.log_path.read_text(errors="replace").split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith("{")]

    def tail(self) -> str:
        return self.log_path.read_text(errors="replace")[-4000:]

    def start(self, **env: str) -> Server:
        self.env |= env
        with self.log_path.open("ab") as log:
            seen = len(self.log)
            process = self.process = subprocess.Popen([self.binary, "serve", *self.options], env=self.env,
                                                      stdin=subprocess.DEVNULL, stdout=log, stderr=log)

        def listening() -> list[dict[str, Any]]:
            assert process.poll() is None, self.tail()
            return [line for line in self.log[seen:] if "listen" in line]

        line = wait_for(listening, self.tail)[0]
        self.address = self.env["MERGEBOT_LISTEN"] = line["listen"]
        self.status_address = line.get("status_listen", "")
        return self

    def stop(self) -> None:
        """Ends it with SIGTERM, which has to be clean."""
        if process := self.process:
            self.process = None
            process.send_signal(signal.SIGTERM)
            try:
                assert process.wait(60) == 0, self.tail()
            finally:
                process.kill()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def deliver(self, event: str, payload: Any, delivery: str | None = None) -> int:
        body = json.dumps(payload).encode()
        headers = {"Content-Type": "application/json", "X-GitHub-Event": event, "X-Hub-Signature-256": sign(body),
                   "X-GitHub-Delivery": delivery or str(uuid.uuid4())}
        return request(self.address, "POST", "/webhook", body, headers)[0]

    def deliver_push(self, branch: str, repository: str = "acme/app", delivery: str | None = None) -> int:
        return self.deliver("push", {"ref": f"refs/heads/{branch}", "before": "1" * 40, "after": "2" * 40,
                                     "repository": {"full_name": repository}}, delivery)

    def metrics(self) -> dict[str, float]:
        lines = request(self.address, "GET", "/metrics")[1].splitlines()
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[:1] != "#")}

    def wait_for(self, condition: Callable[[], T]) -> T:
        return wait_for(condition, self.tail)

    def settle(self, patience: float = 0.05) -> None:
        """Waits until no job is queued or running. A job that ends unlogged is noticed within `patience` seconds."""
        busy = [f'mergebot_jobs{{state="{state}"}}' for state in ("queued", "running")]
        with self.log_path.open("rb") as log:
            log.seek(0, os.SEEK_END)
            ask_at = 0.0

            def is_idle() -> bool:
                """Asking costs both sides more than reading the log, which has the end of most jobs."""
                nonlocal ask_at
                if b'"message":"job ' not in log.read() and time.monotonic() < ask_at:
                    return False
                ask_at = time.monotonic() + patience
                return not any(map(self.metrics().__getitem__, busy))

            self.wait_for(is_idle)
