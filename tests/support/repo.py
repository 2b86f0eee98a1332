"""Builds and inspects real git repositories, without a work tree and on a fixed clock."""
from __future__ import annotations

import itertools
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Union

CLOCK = itertools.count(1_700_000_000, 60)


@dataclass(frozen=True)
class Entry:
    """A file with a mode of its own. For a submodule (160000), the content is the commit id."""

    mode: str
    content: str


Files = Mapping[str, Union[str, bytes, Entry, None]]  # None deletes


def git_environment() -> dict[str, str]:
    """An environment in which git reads none of the user's settings."""
    now = f"{next(CLOCK)} +0000"
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1",
           "GIT_TERMINAL_PROMPT": "0"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Maintainer", f"GIT_{role}_EMAIL": "maintainer@example.com",
                f"GIT_{role}_DATE": now}
    return env


def encode(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")


class Repo:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def init(cls, path: Path, head: str = "main", bare: bool = True) -> Repo:
        path.mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.git("init", "--quiet", "--template=", f"--initial-branch={head}", *(["--bare"] if bare else []))
        return repo

    def run(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", "-C", str(self.path), *args], input=stdin, capture_output=True,
                              env=git_environment())

    def git(self, *args: str, stdin: bytes = b"") -> str:
        done = self.run(*args, stdin=stdin)
        assert done.returncode == 0, f"git {' '.join(args)}: {done.stderr!r} {done.stdout!r}"
        return done.stdout.decode(errors="surrogateescape").rstrip("\n")

    def commit(self, branch: str, files: Files, message: str = "Change files", *, start: str | None = None,
               merge: Sequence[str] = (), author: str = "Maintainer") -> str:
        """Commits on the branch's tip, or on `start`; a new branch with no `start` is a root. Returns the id."""
        def data(content: str | bytes) -> bytes:
            return b"data %d\n%b\n" % (len(encode(content)), encode(content))

        parent = self.tip(start) if start else self.branches().get(branch)
        stream = encode(f"commit refs/heads/{branch}\nmark :1\n"
                        f"committer {author} <maintainer@example.com> {next(CLOCK)} +0000\n") + data(message)
        stream += encode(f"from {parent}\n" if parent else "")
        stream += encode("".join(f"merge {self.tip(other)}\n" for other in merge))
        for path, content in sorted(files.items(), key=lambda item: item[1] is not None):
            quoted = '"' + "".join(f"\\{byte:03o}" for byte in encode(path)) + '"'
            if content is None:
                stream += encode(f"D {quoted}\n")
            elif not isinstance(content, Entry):
                stream += encode(f"M 100644 inline {quoted}\n") + data(content)
            elif content.mode == "160000":
                stream += encode(f"M 160000 {content.content} {quoted}\n")
            else:
                stream += encode(f"M {content.mode} inline {quoted}\n") + data(content.content)
        return self.git("fast-import", "--quiet", "--force", stdin=stream + b"\nget-mark :1\n")

    def merge(self, target: str, source: str, message: str | None = None) -> str:
        """Merges cleanly, as a person would, and returns the new tip."""
        tree = self.merged_tree(target, source)
        assert tree, f"{source} conflicts with {target}"
        commit = self.git("commit-tree", tree, "-p", target, "-p", source, "-m",
                          message or f"Merge branch '{source}' into {target}")
        self.branch(target, commit)
        return commit

    def merged_tree(self, target: str, source: str) -> str | None:
        """The tree of git's own merge, or None if it conflicts."""
        done = self.run("merge-tree", "--write-tree", target, source)
        assert done.returncode in (0, 1), done.stderr
        return None if done.returncode else done.stdout.decode().strip()

    def branch(self, name: str, at: str) -> None:
        self.git("update-ref", f"refs/heads/{name}", at)

    def branches(self) -> dict[str, str]:
        lines = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads").splitlines()
        return {name: tip for name, tip in map(str.split, lines)}

    def tip(self, revision: str) -> str:
        return self.git("rev-parse", "--verify", revision)

    def tree(self, revision: str) -> str:
        return self.tip(f"{revision}^{{tree}}")

    def parents(self, revision: str) -> list[str]:
        return self.git("rev-parse", f"{revision}^@").split()

    def message(self, revision: str) -> str:
        return self.git("log", "-1", "--format=%B", revision, "--")

    def contains(self, tip: str, commit: str) -> bool:
        return self.run("merge-base", "--is-ancestor", commit, tip).returncode == 0

    def read(self, revision: str, path: str) -> str | None:
        done = self.run("cat-file", "blob", f"{revision}:{path}")
        return None if done.returncode else done.stdout.decode(errors="surrogateescape")
