"""Lists the steps of one run, and makes one of them go wrong."""
from __future__ import annotations

import enum
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass

from standin.wire import Reply, Request, error_reply

OUTAGE = 6  # answers in a row; the client gives a call up after 5 tries, and a fetch or a push after 4
PATIENCE_SECONDS = 1  # the least that MERGEBOT_TIMEOUT and MERGEBOT_LEASE take


class Way(enum.Enum):
    BEFORE = "an error before"
    AFTER = "an error after"
    HANG = "a hang"
    KILL = "a kill"


@dataclass(frozen=True)
class Step:
    name: str
    turn: int  # among the run's steps of that name, from 1

    @property
    def is_store(self) -> bool:
        return self.name.startswith("store ")

    def __str__(self) -> str:
        return f"{self.name} #{self.turn}"


@dataclass(frozen=True)
class Fault:
    step: Step
    way: Way

    def __str__(self) -> str:
        return f"{self.step}: {self.way.value}"


def name_of(request: Request) -> str:
    """The same in each run: without the ids of commits and records."""
    if request.is_api:
        path = re.sub(r"^/api(/v3|/uploads)?(/repos/[^/]+/[^/]+(?=/))?", "", request.path)
        return f"{request.method} {re.sub(r'[0-9a-f]{10,}', 'ID', path)}"
    if request.target.endswith("git-upload-pack"):
        return "fetch" if request.method == "POST" else "refs for a fetch"
    if request.is_write:
        return "push " + re.split(rb"[ \0]", request.content, maxsplit=3)[2].decode().removeprefix("refs/heads/")
    return "probe for a push" if request.method == "POST" else "refs for a push"


class Saboteur:
    """Without a fault it only lists."""

    def __init__(self, fault: Fault | None, kill: Callable[[], None]) -> None:
        self.fault = fault
        self.steps: list[Step] = []
        self.has_struck = False
        self.has_killed = False
        self.is_commit_doomed = False  # the fault comes once it has taken effect
        self._kill = kill
        self._errors_left = 0
        self._counting = threading.Lock()
        self._ended = threading.Event()

    def end(self) -> None:
        """From now on everything works."""
        self._ended.set()

    def serve(self, request: Request, serve: Callable[[Request], Reply]) -> Reply | None:
        way = self._meet(name_of(request))
        if way is None:
            return serve(request)
        if way is Way.HANG:
            self._ended.wait()
            return None
        if way is not Way.BEFORE:
            serve(request)
        if way is Way.KILL:
            self._strike_dead()
        return error_reply(502, "Server Error")

    def allows_commit(self, names: list[str], has_taken_effect: bool) -> bool:
        if has_taken_effect:
            if self.is_commit_doomed and self.fault and self.fault.way is Way.KILL:
                self._strike_dead()
            was_doomed, self.is_commit_doomed = self.is_commit_doomed, False
            return not was_doomed
        assert not self.is_commit_doomed, "preload.c has missed the end of a commit"
        ways = {self._meet(name) for name in names}
        self.is_commit_doomed = bool(ways & {Way.AFTER, Way.KILL})
        if Way.HANG in ways:
            self._ended.wait(1.1 * PATIENCE_SECONDS)
        return Way.BEFORE not in ways

    def _strike_dead(self) -> None:
        self.has_killed = True
        self._kill()

    def _meet(self, name: str) -> Way | None:
        with self._counting:
            step = Step(name, 1 + sum(each.name == name for each in self.steps))
            self.steps.append(step)
            if not self.fault or self.fault.step.name != name or self._ended.is_set():
                return None
            if step == self.fault.step:
                self.has_struck = True
                self._errors_left = OUTAGE if self.fault.way is Way.BEFORE and not step.is_store else 1
            self._errors_left -= 1
            return self.fault.way if self._errors_left >= 0 else None
