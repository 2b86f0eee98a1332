"""Delivers events as GitHub does: signed, in the background, and once, whatever becomes of them."""

import contextlib
import hashlib
import hmac
import http.client
import json
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from .model import new_id
from .wire import Json

PATIENCE_SECONDS = 10


@dataclass
class Hook:
    url: str
    secret: str = field(repr=False)
    id: int = field(default_factory=new_id)


@dataclass
class Delivery:
    event: str
    payload: Json = field(repr=False)
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: int | None = None  # None unless it was answered


class Courier:
    """Sends one delivery at a time, in order."""

    def __init__(self, check: Callable[[Delivery], None]) -> None:
        self.deliveries: list[Delivery] = []
        self._check = check
        self._sender = ThreadPoolExecutor(1)

    def send(self, hook: Hook, event: str, payload: Json) -> None:
        delivery = Delivery(event, payload)
        self.deliveries.append(delivery)
        self._check(delivery)
        self._sender.submit(_post, hook, delivery)

    def wait(self) -> None:
        self._sender.submit(lambda: None).result()

    def stop(self) -> None:
        self._sender.shutdown(cancel_futures=True)


def _post(hook: Hook, delivery: Delivery) -> None:
    body = json.dumps(delivery.payload).encode()
    headers = {"Content-Type": "application/json", "User-Agent": "GitHub-Hookshot/0000000",
               "X-GitHub-Event": delivery.event, "X-GitHub-Delivery": delivery.guid, "X-GitHub-Hook-ID": str(hook.id),
               "X-Hub-Signature-256": "sha256=" + hmac.new(hook.secret.encode(), body, hashlib.sha256).hexdigest()}
    url = urlsplit(hook.url)
    connection = http.client.HTTPConnection(url.netloc, timeout=PATIENCE_SECONDS)
    with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
        connection.request("POST", url.path, body, headers)
        delivery.status = connection.getresponse().status
