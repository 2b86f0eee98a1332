"""Reads and writes a repository's objects. Starting git for each would be most of what a test costs."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path


@dataclass(frozen=True)
class Signature:
    name: str
    email: str
    time: datetime

    @classmethod
    def parse(cls, line: str) -> "Signature":
        name, _, rest = line.partition("<")
        email, _, when = rest.partition(">")
        seconds, zone = when.split()
        offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[3:]))
        return cls(name.strip(), email, datetime.fromtimestamp(int(seconds), timezone(offset)))

    def __str__(self) -> str:
        return f"{self.name} <{self.email}> {int(self.time.timestamp())} {self.time:%z}"


@dataclass(frozen=True)
class Commit:
    id: str
    tree: str
    parents: list[str]
    author: Signature
    committer: Signature
    message: str
    has_signature: bool


class Objects:
    """Objects are given by full id. One that is not a file of its own is read by cat_file(kind, id)."""

    def __init__(self, git_dir: Path, cat_file: Callable[[str, str], bytes]) -> None:
        self._folder = git_dir / "objects"
        self._cat_file = cat_file
        self._commits: dict[str, Commit] = {}

    def _path(self, sha: str) -> str:
        return f"{self._folder}/{sha[:2]}/{sha[2:]}"

    def is_loose(self, sha: str) -> bool:
        return os.path.exists(self._path(sha))

    def read(self, sha: str, kind: str) -> bytes:
        """A tag gives the object that it names."""
        if self.is_loose(sha):
            with open(self._path(sha), "rb") as file:
                header, _, content = zlib.decompress(file.read()).partition(b"\0")
            if header.startswith(kind.encode()):
                return content
        return self._cat_file(kind, sha)

    def write(self, kind: str, content: bytes) -> str:
        sha = _id_of(kind, content)
        folder = os.path.dirname(self._path(sha))
        os.makedirs(folder, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix="tmp_obj_", dir=folder)
        with open(descriptor, "wb") as file:
            file.write(zlib.compress(_stored(kind, content), 1))
        os.replace(draft, self._path(sha))
        return sha

    def commit(self, sha: str) -> Commit:
        if sha not in self._commits:
            self._commits[sha] = _parse_commit(self.read(sha, "commit"))
        return self._commits[sha]

    def write_commit(self, tree: str, parents: Sequence[str], author: Signature, committer: Signature,
                     message: str) -> str:
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents), f"author {author}",
                 f"committer {committer}", "", message.rstrip(), ""]
        return self.write("commit", "\n".join(lines).encode())

    def files(self, tree: str) -> dict[str, str]:
        """The id of each entry, by name."""
        entries, rest = {}, self.read(tree, "tree")
        while rest:
            mode_and_name, _, rest = rest.partition(b"\0")
            entries[mode_and_name.partition(b" ")[2].decode()], rest = rest[:20].hex(), rest[20:]
        return entries

    def write_files(self, blobs: Mapping[str, str]) -> str:
        """A tree of plain files, with no folder."""
        return self.write("tree", b"".join(f"100644 {name}\0".encode() + bytes.fromhex(blobs[name])
                                           for name in sorted(blobs)))


def _stored(kind: str, content: bytes) -> bytes:
    return f"{kind} {len(content)}\0".encode() + content


def _id_of(kind: str, content: bytes) -> str:
    return hashlib.sha1(_stored(kind, content)).hexdigest()


def _parse_commit(content: bytes) -> Commit:
    head, _, message = content.decode(errors="replace").partition("\n\n")
    lines = [line.partition(" ")[::2] for line in head.split("\n")]
    fields = dict(lines)
    return Commit(_id_of("commit", content), fields["tree"], [value for key, value in lines if key == "parent"],
                  Signature.parse(fields["author"]), Signature.parse(fields["committer"]), message.strip(),
                  "gpgsig" in fields)
