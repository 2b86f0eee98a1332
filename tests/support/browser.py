"""Drives headless Chromium through its DevTools pipe. It can reach nothing but 127.0.0.1."""
from __future__ import annotations

import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

NAMES = ("chromium", "google-chrome", "chromium-browser")
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe")


def find_browser() -> str | None:
    """Ubuntu's chromium-browser may be a stub that only says how to install the snap."""
    for name in NAMES:
        if (path := shutil.which(name)) and subprocess.run([path, "--version"], capture_output=True).returncode == 0:
            return path
    return None


class Browser:
    def __init__(self, program: str, profile: Path) -> None:
        command = [program, *FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", *command],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self.unread = b""
        self.events: set[str] = set()
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call("Page.enable")

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "the browser does not answer"
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "the browser has exited"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        self.events.add(message.get("method", ""))
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params} | self.session).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            pass
        assert "error" not in message, message
        return message["result"]

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def load_by(self, script: str) -> None:
        """Runs a script that leads to another page, and waits for that."""
        self.evaluate("window.isFormer = true")
        self.events.clear()
        self.evaluate(script)
        while "Page.loadEventFired" not in self.events or self.evaluate("window.isFormer"):
            self.receive()

    def show_as(self, scheme: str, width: int) -> None:
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)

    def open(self, url: str) -> None:
        self.load_by(f"location.assign({json.dumps(url)})")

    def click(self, selector: str) -> None:
        self.load_by(f"document.querySelector({json.dumps(selector)}).click()")

    def read(self, selector: str, attribute: str = "textContent") -> list[str]:
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.{attribute})"))
