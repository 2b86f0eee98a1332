"""Runs the real binary with a home of its own and none of the caller's settings."""
from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = os.environ.get("MERGEBOT", str(Path(__file__).parents[2] / "build/mergebot"))
SANITIZER_EXIT = 99
# A closed port, so that no test falls through to a real registry.
NO_REGISTRIES = {f"MERGEBOT_{kind}_URL": "http://127.0.0.1:1" for kind in ("PYPI", "NPM", "CONDA", "MAVEN")}


@dataclass(frozen=True)
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)

    @property
    def results(self) -> list[dict[str, Any]]:
        return list(self.json["results"])

    @property
    def result(self) -> dict[str, Any]:
        assert len(self.results) == 1, self
        return self.results[0]

    @property
    def statuses(self) -> list[str]:
        return [result["status"] for result in self.results]


class Bot:
    def __init__(self, home: Path, directory: Path, binary: str = BINARY) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.home = home
        self.binary = binary
        self.directory = directory  # where it starts
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "MERGEBOT_PAUSE_MS": "1",
            "G_SLICE": "always-malloc",
            "G_DEBUG": "fatal-warnings",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:print_stacktrace=1",
            "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", ""),
            **NO_REGISTRIES,
        }

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> subprocess.Popen[str]:
        return subprocess.Popen([self.binary, *args], cwd=self.directory, env={**self.env, **(env or {})},
                                text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    @staticmethod
    def finish(process: subprocess.Popen[str]) -> Run:
        try:
            stdout, stderr = process.communicate(timeout=120)
        finally:
            process.kill()
        assert process.returncode in (0, 1, 2, 3), f"exit {process.returncode}: {stderr}"
        return Run(process.returncode, stdout, stderr)

    def run(self, *args: str, env: Mapping[str, str] | None = None) -> Run:
        return self.finish(self.start(*args, env=env))

    def forward(self, *args: str, env: Mapping[str, str] | None = None) -> Run:
        return self.run("--json", "forward", *args, env=env)
