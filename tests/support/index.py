"""A package index on loopback that speaks as PyPI, npm, a conda channel and a Maven repository."""
from __future__ import annotations

import base64
import hashlib
import json
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from support.packages import Release, normalize

ROOTS = {"pypi": "simple", "npm": "npm", "conda": "conda", "maven": "maven"}
SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"
LOGIN_PAGE = b'<!DOCTYPE html><html><body><a href="/login">Sign in</a></body></html>'


@dataclass(frozen=True)
class Reply:
    body: bytes = b""
    type: str = "application/octet-stream"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]  # with names in lower case
    status: int  # of the reply


def _json(document: object, content_type: str = "application/json") -> Reply:
    return Reply(json.dumps(document).encode(), content_type)


def _date(release: Release) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(release.time))


class Index:
    def __init__(self, directory: Path) -> None:
        self.files = directory / "index-files"  # served under /files
        self.files.mkdir(parents=True, exist_ok=True)
        self.html_only = False
        self.broken: str | None = None  # "down" or "nonsense"
        self.canned: dict[str, Reply] = {}  # by path; comes before what was published
        self.requests: list[Request] = []
        self._releases: dict[str, dict[tuple[str, str], Release]] = {kind: {} for kind in ROOTS}
        self._server = _Server(self)
        self.origin = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.env = {f"MERGEBOT_{kind.upper()}_URL": self.url(kind) for kind in ROOTS}
        self.env["MERGEBOT_REGISTRY_FRESH"] = "0"

    def __enter__(self) -> Index:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def url(self, kind: str = "pypi") -> str:
        return f"{self.origin}/{ROOTS[kind]}"

    def publish(self, name: str, version: str, *, kind: str = "pypi", requires: Iterable[str] = (),
                age_days: float = 100, yanked: bool = False) -> None:
        """Adds or replaces a release. `requires` holds `a>=1` for PyPI, `a@^1` for npm, `a >=1` for conda and
        `group:a:[1,)` for Maven. `yanked` is unpublished in npm, removed in conda and absent in Maven."""
        release = Release(name, version, tuple(requires), time.time() - age_days * 86400, yanked)
        if kind == "pypi":
            (self.files / release.wheel_name).write_bytes(release.wheel())
            (self.files / f"{release.wheel_name}.metadata").write_bytes(release.metadata())
        elif kind == "npm":
            self._tarball(release).write_bytes(release.tarball())
        self._releases[kind] = {**self._releases[kind], (name, version): release}

    def answer(self, path: str, accept: str) -> Reply:
        if self.broken:
            return {"down": Reply(status=503), "nonsense": Reply(LOGIN_PAGE, "text/html")}[self.broken]
        if path in self.canned:
            return self.canned[path]
        root, _, rest = path[1:].partition("/")
        if root == "simple":
            return self._python(rest.rstrip("/"), accept) or Reply(status=404)
        readers = {"npm": self._npm, "conda": self._conda, "maven": self._maven, "files": self._file}
        return (readers[root](unquote(rest)) if root in readers else None) or Reply(status=404)

    def _tarball(self, release: Release) -> Path:
        return self.files / f"{release.name.replace('/', '-')}-{release.version}.tgz"

    def _file(self, name: str) -> Reply | None:
        path = self.files / Path(name).name
        return Reply(path.read_bytes()) if path.is_file() else None

    def _python(self, name: str, accept: str) -> Reply | None:
        releases = [release for release in self._releases["pypi"].values() if normalize(release.name) == name]
        if not releases:
            return None
        if self.html_only or SIMPLE_JSON not in accept:
            links = "".join(f'<a href="../../files/{quote(r.wheel_name)}" data-core-metadata="true"'
                            f'{" data-yanked" if r.yanked else ""}>{r.wheel_name}</a><br>\n' for r in releases)
            page = f"<!DOCTYPE html>\n<html><body><h1>Links for {name}</h1>\n{links}</body></html>\n"
            return Reply(page.encode(), "text/html")
        files = [{"filename": r.wheel_name, "url": f"../../files/{quote(r.wheel_name)}", "hashes": {},
                  "size": len(r.wheel()), "core-metadata": True, "yanked": r.yanked, "upload-time": _date(r)}
                 for r in releases]
        return _json({"meta": {"api-version": "1.1"}, "name": name, "files": files,
                      "versions": [r.version for r in releases]}, SIMPLE_JSON)

    def _npm(self, name: str) -> Reply | None:
        releases = [release for release in self._releases["npm"].values() if release.name == name]
        versions: dict[str, dict[str, object]] = {}
        for release in releases:
            if not release.yanked:
                digest = base64.b64encode(hashlib.sha512(release.tarball()).digest()).decode()
                versions[release.version] = {**release.package_json(), "dist": {
                    "tarball": f"{self.origin}/files/{self._tarball(release).name}", "integrity": f"sha512-{digest}"}}
        if not versions:
            return None
        return _json({"name": name, "dist-tags": {"latest": list(versions)[-1]}, "versions": versions,
                      "time": {r.version: _date(r) for r in releases}})

    def _conda(self, path: str) -> Reply | None:
        subdir, _, file = path.partition("/")
        if file != "repodata.json":
            return None
        releases = {f"{r.name}-{r.version}-0.conda": r for r in self._releases["conda"].values() if subdir == "noarch"}
        records = {file: {"name": r.name, "version": r.version, "build": "0", "build_number": 0, "depends": r.requires,
                          "timestamp": int(r.time * 1000)} for file, r in releases.items() if not r.yanked}
        return _json({"info": {"subdir": subdir}, "packages": {}, "packages.conda": records,
                      "removed": [file for file, r in releases.items() if r.yanked], "repodata_version": 1})

    def _maven(self, path: str) -> Reply | None:
        releases = [release for release in self._releases["maven"].values() if not release.yanked]
        for release in releases:
            group, artifact = release.name.split(":")
            folder = f"{group.replace('.', '/')}/{artifact}"
            names = f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
            if path == f"{folder}/maven-metadata.xml":
                versions = "".join(f"<version>{r.version}</version>" for r in releases if r.name == release.name)
                text = f"<metadata>{names}<versioning><versions>{versions}</versions></versioning></metadata>"
                return Reply(text.encode(), "text/xml")
            if path == f"{folder}/{release.version}/{artifact}-{release.version}.pom":
                template = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
                needs = "".join(template.format(*escape(need).split(":")) + "</dependency>"
                                for need in release.requires)
                return Reply(f"<project>{names}<dependencies>{needs}</dependencies></project>".encode(), "text/xml")
        return None


class _Server(ThreadingHTTPServer):
    def __init__(self, index: Index) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.index = index


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        reply = self.server.index.answer(path, self.headers.get("Accept", ""))
        etag = f'"{hashlib.sha256(reply.body).hexdigest()[:16]}"'
        if reply.status == 200 and self.headers.get("If-None-Match") == etag:
            reply = Reply(status=304)
        sent = {name.lower(): value for name, value in self.headers.items()}
        self.server.index.requests.append(Request(path, sent, reply.status))
        self.send_response(reply.status)
        headers = {"Content-Type": reply.type, "Content-Length": str(len(reply.body)), "ETag": etag, **reply.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests are in Index.requests instead."""
