"""What a REST handler is given: the caller, the repository and checked access to the request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlencode

from .model import Pull, User
from .repo import Repo
from .wire import Json, Refusal, Reply, Request, json_reply, not_found

if TYPE_CHECKING:
    from .github import GitHub

Item = TypeVar("Item")


@dataclass
class Call:
    hub: "GitHub"
    request: Request
    user: User
    parameters: dict[str, str]  # from the path, decoded

    @property
    def repo(self) -> Repo:
        repo = self.hub.find_repo(f"{self.parameters['owner']}/{self.parameters['repo']}")
        if repo is None or not self.user.may("read") or not self.user.reaches(repo):
            raise not_found()
        return repo

    @property
    def pull(self) -> Pull:
        return self.repo.book.get(int(self.parameters.get("pull_number") or self.parameters["issue_number"]))

    def optional(self, name: str, kind: type[Item], choices: Sequence[Item] = ()) -> Item | None:
        """A field of the body."""
        body = {} if self.request.body is None else self.request.body
        if not isinstance(body, dict):
            raise Refusal(422, "Invalid request.\n\nThe body is not an object.")
        if name not in body:
            return None
        value = body[name]
        if not isinstance(value, kind) or (choices and value not in choices):
            raise Refusal(422, f"Invalid request.\n\nFor 'properties/{name}', {value!r} is not allowed.")
        return value

    def required(self, name: str, kind: type[Item]) -> Item:
        value = self.optional(name, kind)
        if value is None:
            raise Refusal(422, f'Invalid request.\n\n"{name}" wasn\'t supplied.')
        return value

    def page(self, items: Sequence[Item], shape: Callable[[Item], Json]) -> Reply:
        """The requested page, with links spelled by repository id, as GitHub's are."""
        size = min(self._count("per_page", 30), self.hub.page_size)
        page, last = self._count("page", 1), -(-len(items) // size)
        pages: dict[str, Any] = {}
        if page > 1:
            pages |= {"prev": page - 1, "first": 1}
        if page < last:
            pages |= {"next": page + 1, "last": last}
        links = [f'<{self.url_by_id(self.request.query | {"page": number})}>; rel="{relation}"'
                 for relation, number in pages.items()]
        body = [shape(item) for item in items[(page - 1) * size:page * size]]
        return json_reply(200, body, {"Link": ", ".join(links)} if links else None)

    def url_by_id(self, query: dict[str, str]) -> str:
        home = f"/repositories/{self.repo.id}" if "repo" in self.parameters else ""
        url = f"{self.hub.url}/api/v3{home}{self.parameters['tail']}"
        return f"{url}?{urlencode(query)}" if query else url

    def _count(self, name: str, default: int) -> int:
        text = self.request.query.get(name, "")
        return int(text) if text.isdecimal() and int(text) > 0 else default
