"""The stand-in with thousands more repositories, which cost it next to nothing: all are one that never changes."""
import hashlib
import json
import time
from pathlib import Path

from standin import GitHub, shapes
from standin.repo import Repo
from standin.wire import Reply, Request, json_reply

PREFIX = "acme/crowd"
PAGE = 100
REPOSITORY_BYTES = 6000  # of JSON in a list, about as on GitHub


class Crowd(GitHub):
    """PREFIX0, PREFIX1 and so on are the template, to any token. The App's installation lists them after its own."""

    def __init__(self, root: Path, size: int) -> None:
        super().__init__(root)
        self.size = size
        self.template = self.create_repo("acme/template")
        self._git_replies: dict[bytes, Reply] = {}
        self._pages: dict[int, Reply] = {}

    def _serve(self, request: Request) -> Reply | None:
        if request.path.startswith(f"/{PREFIX}"):
            return self._serve_git(request)
        names = request.body.get("repositories", []) if isinstance(request.body, dict) else []
        if names and f"acme/{names[0]}".startswith(PREFIX):
            self.requests.append(request)
            expiry = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
            return json_reply(201, {"token": "ghs_" + "x" * 516, "expires_at": expiry,
                                    "repositories": [{"full_name": f"acme/{names[0]}"}]})
        if request.path == "/api/v3/installation/repositories":
            self.requests.append(request)
            page = self._page(int(request.query.get("page", 1)))
            return Reply(304) if request.headers["If-None-Match"] == page.headers["ETag"] else page
        return super()._serve(request)

    def _serve_git(self, request: Request) -> Reply | None:
        if request.content not in self._git_replies:
            request.path = f"/{self.template.full_name}.git/{request.path.partition('.git/')[2]}"
            request.headers.replace_header("Authorization", f"Bearer {self.token}")
            reply = super()._serve(request)
            assert reply and reply.status == 200, reply
            self._git_replies[request.content] = reply
        return self._git_replies[request.content]

    def _page(self, number: int) -> Reply:
        if number not in self._pages:
            assert self.app
            own: list[Repo] = self.app.installations[0].repos
            names = [repo.full_name for repo in own] + [f"{PREFIX}{each}" for each in range(self.size)]
            shape = shapes.repository(self.template)
            shape |= {f"link_{each}": shape["url"] for each in range((REPOSITORY_BYTES - len(json.dumps(shape))) // 70)}
            text = json.dumps(shape)
            items = [text.replace(self.template.full_name, name) for name in names[(number - 1) * PAGE:number * PAGE]]
            content = f'{{"total_count": {len(names)}, "repositories": [{", ".join(items)}]}}'.encode()
            headers = {"Content-Type": "application/json", "ETag": f'W/"{hashlib.sha256(content).hexdigest()}"'}
            if number * PAGE < len(names):
                headers["Link"] = f'<{self.url}/api/v3/installation/repositories?page={number + 1}>; rel="next"'
            self._pages[number] = Reply(200, content, headers)
        return self._pages[number]
