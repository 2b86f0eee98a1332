"""Sets up inputs for the real binary, and runs it on them under caps on memory and processor time."""
from __future__ import annotations

import io
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from support.bot import Bot
from support.repo import Files, Repo

MEGABYTES, SECONDS = 1024, 10
SOURCE, TARGET = "branch-25.10", "branch-25.12"
BLOCK = ["block", "demo>=2", "--reason", "breaks"]
RULE = "compat:\n  rules:\n    - {block: demo>=2, reason: breaks}\n"
Server = TypeVar("Server")


@dataclass(frozen=True)
class Usage:
    code: int
    output: str  # both streams
    seconds: float  # of the processor
    git_seconds: float  # of those, what git took for a second opinion
    megabytes: float  # resident, at the peak


class Bench:
    """One repository or log. Each method that makes an input returns the arguments that work on it."""

    def __init__(self, build: Path, directory: Path, stack: ExitStack) -> None:
        self.build = build
        self.directory = directory
        self.stack = stack
        self.repo = Repo.init(directory / "repo.git")
        self.env = Bot(directory / "home", directory).env
        del self.env["G_SLICE"]

    def keep(self, server: AbstractContextManager[Server]) -> Server:
        """Runs `server` to the end. It is not heard complaining that the binary hung up on it."""
        self.stack.enter_context(redirect_stderr(io.StringIO()))
        return self.stack.enter_context(server)

    def run(self, arguments: list[str]) -> Usage:
        report = self.directory / "usage"
        done = subprocess.run([str(self.build / "tests/bench/capped"), str(MEGABYTES), str(SECONDS), str(report),
                               str(self.build / "mergebot"), *arguments], cwd=self.repo.path, env=self.env,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        seconds, git_seconds, kilobytes = map(float, report.read_text().split())
        return Usage(done.returncode, done.stdout.decode(errors="replace"), seconds, git_seconds, kilobytes / 1024)

    def block(self, files: Files) -> list[str]:
        self.repo.commit("main", files)
        return [*BLOCK, "--dry-run", "--json"]

    def sweep(self, files: Files, config: str = RULE) -> list[str]:
        self.repo.commit("main", {**files, "mergebot.yml": config})
        return ["sweep", "--offline", "--dry-run", "--json"]

    def unblock(self, files: Files) -> list[str]:
        self.repo.commit("main", files)
        assert self.run(BLOCK).code == 0
        self.repo.branch("main", max(self.repo.branches()))  # the proposal
        return ["unblock", "demo", "--dry-run", "--json"]

    def forward(self, base: Files, target: Files, source: Files) -> list[str]:
        start = self.repo.commit("main", {"VERSION": "25.10.00\n", **base})
        self.repo.commit(TARGET, {"VERSION": "25.12.00\n", **target}, start=start)
        self.repo.commit(SOURCE, source, start=start)
        return ["forward", SOURCE, "--to", TARGET, "--dry-run"]

    def conflict(self, path: str, base: str, target: str, source: str) -> list[str]:
        return self.forward({path: base}, {path: target}, {path: source})

    def diagnose(self, log: str) -> list[str]:
        (self.directory / "red.log").write_text(log)
        return ["diagnose", str(self.directory / "red.log")]


@contextmanager
def new_bench(build: str) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        yield Bench(Path(build).resolve(), Path(directory), stack)


def each(count: int, piece: Callable[[int], str]) -> str:
    return "".join(map(piece, range(count)))
