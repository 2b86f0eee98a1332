"""Switches that make chosen requests go wrong."""

import math
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from .wire import Reply, Request, error_reply, json_reply

Effect = TypeVar("Effect")


@dataclass
class _Switch(Generic[Effect]):
    method: str
    path_regex: str
    times: int
    skip: int
    effect: Effect

    def fires(self, request: Request) -> bool:
        if self.times <= 0 or self.method not in ("*", request.method):
            return False
        if not (re.search(self.path_regex, request.path) or re.search(self.path_regex, request.target)):
            return False
        if self.skip > 0:
            self.skip -= 1
            return False
        self.times -= 1
        return True


@dataclass
class _Fault:
    after: bool  # the request takes effect first
    reply: Callable[[], Reply | None]  # None closes the connection


class Faults:
    """A switch matches by method ("*" for any) and by a regex searched for in the path, with or without its query.

    It lets `skip` matching requests pass, then fires `times` times. Git requests match too, except those without
    credentials, with which clients ask for the challenge. Of several faults that match, the oldest fires.
    """

    def __init__(self) -> None:
        self._switching = threading.Lock()
        self._faults: list[_Switch[_Fault]] = []
        self._callbacks: list[_Switch[Callable[[], object]]] = []
        self._released = threading.Event()
        # Takes each request that no switch has caught, with the function that would serve it.
        self.go_between: Callable[[Request, Callable[[Request], Reply]], Reply | None] | None = None

    def fail(self, method: str, path_regex: str, *, status: int = 502, after: bool = False, times: int = 1,
             skip: int = 0, headers: dict[str, str] | None = None, body: Any = None) -> None:
        """Answers with an error. A body of text or bytes is sent as it is, any other as JSON."""
        if body is None:
            reply = error_reply(status, "Server Error")
        elif isinstance(body, (str, bytes)):
            reply = Reply(status, body.encode() if isinstance(body, str) else body, {"Content-Type": "text/html"})
        else:
            reply = json_reply(status, body)
        reply.headers |= headers or {}
        self._faults.append(_Switch(method, path_regex, times, skip, _Fault(after, lambda: reply)))

    def hang(self, method: str, path_regex: str, *, after: bool = False, times: int = 1, skip: int = 0) -> None:
        """Never answers."""
        def wait() -> None:
            self._released.wait()
        self._faults.append(_Switch(method, path_regex, times, skip, _Fault(after, wait)))

    def drop(self, method: str, path_regex: str, *, after: bool = False, times: int = 1, skip: int = 0) -> None:
        """Closes the connection without an answer."""
        self._faults.append(_Switch(method, path_regex, times, skip, _Fault(after, lambda: None)))

    def rate_limit(self, kind: str, *, seconds: int = 1, times: int = 1, skip: int = 0, status: int = 403,
                   method: str = "*", path_regex: str = "^/api/") -> None:
        """Refuses the next API requests and asks the client to wait for `seconds`."""
        limit = {"primary": _primary_limit, "secondary": _secondary_limit}[kind]
        self._faults.append(_Switch(method, path_regex, times, skip, _Fault(False, lambda: limit(status, seconds))))

    def clear_faults(self) -> None:
        with self._switching:
            self._faults.clear()

    def before(self, method: str, path_regex: str, callback: Callable[[], object], times: int = 1,
               skip: int = 0) -> None:
        """Calls callback, without arguments, just before the request is served. It may use the stand-in."""
        self._callbacks.append(_Switch(method, path_regex, times, skip, callback))

    def _serve_with_faults(self, request: Request, serve: Callable[[Request], Reply]) -> Reply | None:
        if not request.is_api and "Authorization" not in request.headers:
            return serve(request)
        with self._switching:
            callbacks = [switch.effect for switch in self._callbacks if switch.fires(request)]
            fault = next((switch.effect for switch in self._faults if switch.fires(request)), None)
        for callback in callbacks:
            callback()
        if fault is None:
            go_between = self.go_between
            return go_between(request, serve) if go_between else serve(request)
        if fault.after:
            serve(request)
        return fault.reply()


def _primary_limit(status: int, seconds: int) -> Reply:
    reply = error_reply(status, "API rate limit exceeded for installation ID 1234.")
    reply.headers |= {"x-ratelimit-limit": "5000", "x-ratelimit-remaining": "0", "x-ratelimit-used": "5000",
                      "x-ratelimit-reset": str(math.ceil(time.time() + seconds))}
    return reply


def _secondary_limit(status: int, seconds: int) -> Reply:
    reply = error_reply(status, "You have exceeded a secondary rate limit. "
                                "Please wait a few minutes before you try again.")
    reply.headers |= {"retry-after": str(seconds), "x-ratelimit-limit": "5000", "x-ratelimit-remaining": "4999",
                      "x-ratelimit-reset": str(int(time.time()) + 3600)}
    return reply
