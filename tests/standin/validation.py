"""Checks requests, replies and events against the part of GitHub's descriptions that standin.contract wrote."""

import functools
import json
from pathlib import Path
from typing import Any

import jsonschema

from .wire import Json


class Contract:
    """An operation is named like "GET /user". Each check returns what is wrong, as sentences."""

    def __init__(self, document: Json) -> None:
        self._schemas = document["schemas"]
        self._link(document)
        self._operations = document["operations"]
        self._events = document["events"]
        self._error = document["error"]
        self._verdicts: dict[tuple[str, int, bytes], list[str]] = {}

    def _link(self, node: Any) -> None:
        """Replaces each reference by the schema itself, since resolving them is most of what validation costs."""
        if isinstance(node, (dict, list)):
            for key, child in list(node.items() if isinstance(node, dict) else enumerate(node)):
                if isinstance(child, dict) and "$ref" in child:
                    node[key] = self._schemas[child["$ref"].rpartition("/")[2]]
                else:
                    self._link(child)

    def check_request(self, name: str, query: dict[str, str], body: Any) -> list[str]:
        operation = self._operations.get(name)
        if operation is None:
            return [f"{name}: not in the description; if the route is new, run standin.contract again"]
        problems = []
        for key, text in query.items():
            schema = operation["query"].get(key)
            if schema is None:
                problems.append(f"unknown query parameter {key!r}")
            else:
                problems += _problems(schema, _query_value(schema, text), f"query parameter {key}")
        if operation["body"] is None:
            problems += [] if body is None else ["takes no body"]
        elif body is not None or operation["body_required"]:
            problems += _problems(operation["body"], body, "request")
            # GitHub ignores fields that it does not know, which is how a misspelt one would go unnoticed.
            unknown = body.keys() - _fields(operation["body"]) if isinstance(body, dict) else set()
            problems += [f"unknown request field {key!r}" for key in sorted(unknown)]
        return [f"{name}: {problem}" for problem in problems]

    def check_reply(self, name: str, status: int, content: bytes) -> list[str]:
        key = (name, status, content)
        if key not in self._verdicts and name in self._operations:
            self._verdicts[key] = [f"{name}: {problem}" for problem in self._reply_problems(*key)]
        return self._verdicts.get(key, [])

    def check_event(self, event: str, payload: Json) -> list[str]:
        action = payload.get("action", "")
        return _problems(self._events[event][action], payload, f"event {event} {action}".rstrip())

    def _reply_problems(self, name: str, status: int, content: bytes) -> list[str]:
        replies = self._operations[name]["replies"]
        if str(status) not in replies and status < 300:
            return [f"status {status} is not described"]
        schema = replies.get(str(status), self._error)  # the description leaves out many real errors
        if schema is None:
            return [f"reply {status} has no body"] if content else []
        return _problems(schema, json.loads(content or b"null"), f"reply {status}")


@functools.cache
def load_contract(path: str) -> Contract:
    return Contract(json.loads(Path(path).read_text()))


def _problems(schema: Json, value: Any, what: str) -> list[str]:
    errors = [jsonschema.exceptions.best_match([error])
              for error in jsonschema.Draft4Validator(schema).iter_errors(value)]
    return [f"{what} at /{'/'.join(map(str, error.absolute_path))}: {error.message[-200:]}" for error in errors]


def _query_value(schema: Json, text: str) -> Any:
    if schema.get("type") == "integer" and text.isdecimal():
        return int(text)
    if schema.get("type") == "boolean" and text in ("true", "false"):
        return text == "true"
    return text


def _fields(schema: Json) -> set[str]:
    alternatives = [each for key in ("oneOf", "anyOf", "allOf") for each in schema.get(key, [])]
    return set(schema.get("properties", {})).union(*map(_fields, alternatives))
