"""Requests and replies, as the parts of the stand-in hand them to each other."""

import json
import time
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

Json = dict[str, Any]


@dataclass
class Request:
    method: str
    path: str  # as sent: with /api/v3, still percent-encoded, without the query
    query: dict[str, str]
    headers: Message = field(repr=False)  # names match in any case
    content: bytes = field(repr=False)
    body: Any = None  # the parsed content of an API call
    status: int | None = None  # None unless a reply was sent
    target: str = field(default="", repr=False)  # the path with its query
    received: float = field(default_factory=time.time, repr=False)

    @property
    def is_api(self) -> bool:
        return self.path.startswith("/api/")

    @property
    def is_write(self) -> bool:
        """Git probes with an empty push before a real one."""
        if self.is_api:
            return self.method != "GET"
        return self.path.endswith("/git-receive-pack") and self.content != b"0000"

    @property
    def is_upload(self) -> bool:
        return self.path.startswith("/api/uploads/")


@dataclass
class Reply:
    status: int
    content: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def json_reply(status: int, body: Any, headers: dict[str, str] | None = None) -> Reply:
    content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
    return Reply(status, content, {"Content-Type": "application/json; charset=utf-8", **(headers or {})})


def error_reply(status: int, message: str, **fields: Any) -> Reply:
    return json_reply(status, {"message": message, "documentation_url": "https://docs.github.com/rest",
                               "status": str(status), **fields})


class Refusal(Exception):
    """What GitHub answers instead of doing as asked."""

    def __init__(self, status: int, message: str, **fields: Any) -> None:
        super().__init__(message, *fields.values())
        self.reply = error_reply(status, message, **fields)


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def validation_failed(resource: str, code: str = "custom", **detail: str) -> Refusal:
    return Refusal(422, "Validation Failed", errors=[{"resource": resource, "code": code, **detail}])
