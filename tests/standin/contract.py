"""Cuts GitHub's OpenAPI descriptions down to what the stand-in uses: python3 -m standin.contract OUT.json"""

import argparse
import json
from pathlib import Path
from typing import Any

from support.npm import download

from .routes import CONVERSION, ROUTES
from .wire import Json

PACKAGE = "@octokit/openapi@24.0.0"
WEBHOOKS_PACKAGE = "@octokit/openapi-webhooks@12.1.0"
EVENTS = {"push": [""], "status": [""], "pull_request_review": ["submitted"],
          "pull_request": ["opened", "synchronize", "edited", "closed", "reopened", "labeled", "unlabeled"],
          "issue_comment": ["created"],
          "installation": ["created", "deleted", "suspend", "unsuspend"],
          "installation_repositories": ["added", "removed"]}
_DESCRIPTION = "generated/api.github.com.json"
_PROSE = {"description", "title", "example", "examples", "default", "discriminator"}


class _Extractor:
    """Turns OpenAPI schemas into JSON Schema draft 4, collecting the named ones that they refer to."""

    def __init__(self, description: Json, prefix: str = "") -> None:
        self.prefix = prefix  # the two descriptions use the same names for different schemas
        self.description = description
        self.schemas: Json = {}

    def resolve(self, node: Json) -> Json:
        if "$ref" not in node:
            return node
        _, _, section, name = node["$ref"].split("/")
        return self.resolve(self.description["components"][section][name])

    def schema(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.schema(item) for item in node]
        if not isinstance(node, dict):
            return node
        result: Json = {}
        for key, value in node.items():
            if key == "$ref":
                name = self.prefix + value.rpartition("/")[2]
                if name not in self.schemas:
                    self.schemas[name] = None  # a schema may refer to itself
                    self.schemas[name] = self.schema(self.resolve(node))
                result[key] = f"#/schemas/{name}"
            elif key == "properties":
                result[key] = {name: self.schema(child) for name, child in value.items()}
            elif key not in _PROSE and key != "nullable" and not key.startswith("x-"):
                result[key] = self.schema(value)
        return {"anyOf": [{"type": "null"}, result]} if node.get("nullable") else result

    def content(self, node: Json) -> Any:
        return self.schema(self.resolve(node).get("content", {}).get("application/json", {}).get("schema"))

    def operation(self, method: str, template: str) -> Json:
        operation = self.description["paths"].get(template, {}).get(method.lower())
        if operation is None:
            raise LookupError(f"the stand-in serves {method} {template}, which {PACKAGE} does not describe")
        parameters = [self.resolve(parameter) for parameter in operation.get("parameters", [])]
        body = operation.get("requestBody", {})
        return {"query": {each["name"]: self.schema(each["schema"]) for each in parameters if each["in"] == "query"},
                "body": self.content(body), "body_required": body.get("required", False),
                "replies": {status: self.content(reply) for status, reply in operation["responses"].items()}}

    def event(self, event: str, action: str) -> Any:
        name = f"{event}-{action}".replace("_", "-").rstrip("-")
        return self.content(self.description["webhooks"][name]["post"]["requestBody"])


def extract(description: Json, webhooks_description: Json) -> Json:
    # A slip in the REST description: it wants a user that is also an enterprise. The other one has anyOf here.
    account = description["components"]["schemas"]["installation"]["properties"]["account"]
    account["anyOf"] = account.pop("allOf")
    extractor, webhooks = _Extractor(description), _Extractor(webhooks_description, "event-")
    return {"source": f"{PACKAGE} and {WEBHOOKS_PACKAGE}, MIT licence",
            "events": {event: {action: webhooks.event(event, action) for action in actions}
                       for event, actions in EVENTS.items()},
            "operations": {name: extractor.operation(*name.split())
                           for name in (*(route.name for route in ROUTES), CONVERSION)},
            "error": extractor.schema({"$ref": "#/components/schemas/basic-error"}),
            "schemas": extractor.schemas | webhooks.schemas}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m standin.contract", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT.json")
    out = parser.parse_args().out
    contract = extract(*(json.loads(download(package, _DESCRIPTION)) for package in (PACKAGE, WEBHOOKS_PACKAGE)))
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(contract))


if __name__ == "__main__":
    main()
