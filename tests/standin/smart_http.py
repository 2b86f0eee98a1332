"""Git over HTTP, served by git upload-pack and git receive-pack."""

import base64
import os
import re
import socket
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from .gitdir import git_environment
from .model import User
from .push_rules import Verdict, judge
from .repo import Repo
from .wire import Reply, Request

if TYPE_CHECKING:
    from .github import GitHub

_PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?(/info/refs|/git-upload-pack|/git-receive-pack)")
_SERVICES = ("git-upload-pack", "git-receive-pack")
_CONFIG = {"receive.autoGc": "false", "receive.hideRefs": "refs/pull", "uploadpack.allowFilter": "true",
           "uploadpack.allowAnySHA1InWant": "true"}
_PLAIN_REF = re.compile(r"refs/(heads|pull)(/[\w-]+(\.[\w-]+)*)+", re.ASCII)
_FLUSH = b"0000"


def serve(hub: "GitHub", request: Request) -> Reply:
    match = _PATH.fullmatch(request.path)
    if match is None:
        return _text(404, "Not Found")
    user = hub.find_user(_token(request))
    if user is None:
        return _text(401, "Invalid username or token.", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    name, endpoint = match.groups()
    repo = hub.find_repo(name)
    if repo is None or not user.may("read") or not user.reaches(repo):
        return _text(404, "Repository not found.")
    if name.lower() != repo.full_name.lower():
        location = repo.clone_url + request.target[match.start(2):]
        return _text(301 if request.method == "GET" else 307, "Moved Permanently", {"Location": location})
    if request.target.endswith("git-receive-pack") and not user.may("write"):
        return _text(403, f"Permission to {repo.full_name}.git denied to {user.login}.")
    if endpoint == "/info/refs":
        return _advertise(repo, request)
    service = endpoint[1:]
    if request.method != "POST":
        return _text(405, "Method Not Allowed")
    if request.headers["Content-Type"] != f"application/x-{service}-request":
        return _text(415, "Unsupported Media Type")
    if service == "git-upload-pack":
        return _answer(service, "result", _run(repo, request, service))
    with repo.lock:
        return _answer(service, "result", _push(repo, request, user))


def _advertise(repo: Repo, request: Request) -> Reply:
    service = request.query.get("service", "")
    if service not in _SERVICES:
        return _text(403, "Only the smart protocol is served.")
    with repo.lock:
        repo.book.catch_up()  # for refs/pull/N/head
    refs = _list_refs(repo, request, service)
    heading = b"" if refs.startswith(_packet(b"version 2\n")) else _packet(f"# service={service}\n".encode()) + _FLUSH
    return _answer(service, "advertisement", heading + refs)


def _list_refs(repo: Repo, request: Request, service: str) -> bytes:
    """Git answers the first time. While the repository stays plain, the stand-in repeats that with today's tips."""
    head = (repo.git_dir / "HEAD").read_bytes()
    tips = None if request.headers["Git-Protocol"] else _plain_tips(repo, service, head)
    key = (service, head, (repo.git_dir / "config").read_bytes())
    if tips and key in repo.capabilities:
        first, *others = (f"{tip} {ref}".encode() for ref, tip in tips.items())
        return b"".join(_packet(line + b"\n") for line in (first + b"\0" + repo.capabilities[key], *others)) + _FLUSH
    answer = _run(repo, request, service, "--advertise-refs")
    if tips and answer:
        repo.capabilities[key] = next(_packets(answer)).partition(b"\0")[2].rstrip(b"\n")
    return answer


def _plain_tips(repo: Repo, service: str, head: bytes) -> dict[str, str] | None:
    """What the service lists. None where that takes git: to peel a tag, say, or to name borrowed commits."""
    refs = repo.git.loose_refs("refs")
    default = head.decode(errors="replace").removeprefix("ref: ").strip()
    if (not refs or default not in refs or any(not _PLAIN_REF.fullmatch(ref) for ref in refs)
            or any((repo.git_dir / name).exists() for name in ("shallow", "objects/info/alternates"))):
        return None
    if service == "git-upload-pack":
        return {"HEAD": refs[default], **refs}
    return {ref: tip for ref, tip in refs.items() if not ref.startswith("refs/pull/")}


def _answer(service: str, kind: str, content: bytes) -> Reply:
    return Reply(200, content, {"Content-Type": f"application/x-{service}-{kind}", "Cache-Control": "no-cache"})


def _text(status: int, text: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(status, f"{text}\n".encode(), {"Content-Type": "text/plain", **(headers or {})})


def _token(request: Request) -> str:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return str(credentials)
    try:
        name, _, token = base64.b64decode(credentials).decode().partition(":")
    except ValueError:
        return ""
    return token if (scheme.lower(), name) == ("basic", "x-access-token") else ""


def _push(repo: Repo, request: Request, user: User) -> bytes:
    verdicts: dict[str, Verdict] = {}

    def allow(ref: str, old: str, new: str) -> bool:
        verdicts[ref] = judge(repo, user, ref, old, new)
        return verdicts[ref].refusal is None

    repo.book.catch_up()
    restricted = repo.protections or not repo.may_write_workflows(user)
    with repo.events.watching(user.login):
        report = _run(repo, request, "git-receive-pack", allow=allow if restricted else None)
        repo.book.catch_up(pusher=user.login)
    return _reword_report(report, verdicts) if any(verdict != Verdict() for verdict in verdicts.values()) else report


def _run(repo: Repo, request: Request, service: str, *options: str,
         allow: Callable[[str, str, str], bool] | None = None) -> bytes:
    """Runs the service as git http-backend would. If allow is given, the update hook asks it about each pushed ref."""
    config = _CONFIG | ({"core.hooksPath": str(Path(__file__).resolve().with_name("hooks"))} if allow else {})
    command = ["git", *(word for key, value in config.items() for word in ("-c", f"{key}={value}")),
               service.removeprefix("git-"), "--stateless-rpc", *options, str(repo.git_dir)]
    ours, theirs = socket.socketpair()
    environment = git_environment() | {"GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
                                       "STANDIN_SOCKET": str(theirs.fileno())}
    with ours, theirs, open(os.memfd_create("in"), "w+b") as stdin, open(os.memfd_create("out"), "w+b") as stdout:
        stdin.write(request.content)
        stdin.seek(0)
        with subprocess.Popen(command, stdin=stdin, stdout=stdout, env=environment, pass_fds=[theirs.fileno()]):
            theirs.close()
            with ours, ours.makefile("rb") as questions:
                for question in questions:
                    allowed = allow is None or allow(*question.decode().rstrip("\n").split(" "))
                    ours.sendall(b"allow\n" if allowed else b"deny\n")
        stdout.seek(0)
        return stdout.read()


def _packets(data: bytes) -> Iterator[bytes]:
    """The payloads of pkt-lines, up to the first flush."""
    while data and (length := int(data[:4], 16)):
        yield data[4:length]
        data = data[length:]


def _packet(payload: bytes) -> bytes:
    return b"%04x%s" % (len(payload) + 4, payload)


def _reword_report(report: bytes, verdicts: dict[str, Verdict]) -> bytes:
    """Puts GitHub's words in place of git's "hook declined", which a hook cannot change."""
    packets = list(_packets(report))
    if not packets:
        return report
    side_band = packets[0][0] in (1, 2)
    if side_band:
        packets = list(_packets(b"".join(packet[1:] for packet in packets if packet[0] == 1)))
    refusals = {f"ng {ref} hook declined\n".encode(): f"ng {ref} {verdict.refusal}\n".encode()
                for ref, verdict in verdicts.items()}
    statuses = [_packet(refusals.get(packet, packet)) for packet in packets] + [_FLUSH]
    if not side_band:
        return b"".join(statuses)
    notices = [b"\2" + verdict.notice.encode() for verdict in verdicts.values() if verdict.notice]
    return b"".join(map(_packet, notices + [b"\1" + b"".join(statuses)])) + _FLUSH
