"""What the stand-in asks of a bare repository, and does to it."""

import contextlib
import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

from .objects import Objects, Signature


def git_environment() -> dict[str, str]:
    """An environment in which nobody's git configuration applies."""
    return {"PATH": os.environ["PATH"], "LC_ALL": "C", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class GitDir:
    """Commits are given by full id, never by name, so that answers about them can be remembered."""

    def __init__(self, path: Path, default_branch: str) -> None:
        self.path = path
        self.objects = Objects(path, lambda kind, sha: self._git("cat-file", kind, sha).stdout)
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._parents: dict[str, list[str]] = {}
        self._signed: set[str] = set()
        path.mkdir(parents=True)
        self._run("init", "--bare", "--template=", f"--initial-branch={default_branch}")

    def _git(self, *args: str, statuses: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[bytes]:
        done = subprocess.run(["git", f"--git-dir={self.path}", *args], stdin=subprocess.DEVNULL, capture_output=True,
                              env=git_environment())
        if done.returncode not in statuses:
            raise RuntimeError(f"git {' '.join(args)}: {done.stderr!r}")
        return done

    def _try(self, *args: str) -> str | None:
        """The command's output, or None for status 1, which is git's "no"."""
        done = self._git(*args, statuses=(0, 1))
        return None if done.returncode else done.stdout.decode(errors="replace").strip()

    def _run(self, *args: str) -> str:
        return self._git(*args).stdout.decode(errors="replace").strip()

    def _ask(self, *args: str) -> str | None:
        if args not in self._answers:
            self._answers[args] = self._try(*args)
        return self._answers[args]

    def branches(self) -> dict[str, str]:
        return {ref.removeprefix("refs/heads/"): tip for ref, tip in self._list_refs("refs/heads").items()}

    def refs(self) -> dict[str, str]:
        """Branches and tags, by full name."""
        return self._list_refs("refs/heads", "refs/tags")

    def _list_refs(self, *folders: str) -> dict[str, str]:
        if (refs := self.loose_refs(*folders)) is not None:
            return refs
        lines = self._run("for-each-ref", "--format=%(refname) %(objectname)", *folders)
        return dict(line.split(" ") for line in lines.split("\n") if line)

    def loose_refs(self, *folders: str) -> dict[str, str] | None:
        """Nearly every request needs the refs, so they are read without git. None unless each is a file of its own."""
        refs = dict(sorted(ref for folder in folders for ref in _read_refs(str(self.path), folder)))
        is_packed = any(os.path.exists(f"{self.path}/{name}") for name in ("packed-refs", "reftable"))
        return refs if not is_packed and all(tip.isalnum() for tip in refs.values()) else None

    def find_commit(self, name: str) -> str | None:
        return self._try("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def history(self, tip: str) -> list[str]:
        """Newest first."""
        return (self._ask("rev-list", tip) or "").split()

    def set_head(self, branch: str) -> None:
        self._run("symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def set_ref(self, ref: str, new: str, *old: str) -> None:
        self._run("update-ref", ref, new, *old)

    def write_ref(self, ref: str, new: str) -> None:
        """Quicker than set_ref, since it checks neither the name nor the commit."""
        path = self.path / ref
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = Path(f"{path}.lock")
        with lock.open("x") as file:
            file.write(f"{new}\n")
        lock.replace(path)

    def delete_branch(self, branch: str) -> None:
        self._run("update-ref", "-d", f"refs/heads/{branch}")

    def parents(self, commit: str) -> list[str]:
        if commit not in self._parents and not self.objects.is_loose(commit):
            # Its ancestors are likely to be packed too, and to be asked for next.
            rows = map(str.split, self._run("rev-list", "--parents", commit).splitlines())
            self._parents |= {child: parents for child, *parents in rows}
        if commit not in self._parents:
            self._parents[commit] = self.objects.commit(commit).parents
        return self._parents[commit]

    def reach(self, tip: str) -> set[str]:
        """The commit and its ancestors."""
        found, todo = set(), [self.objects.commit(tip).id]
        while todo:
            if (commit := todo.pop()) not in found:
                found.add(commit)
                todo += self.parents(commit)
        return found

    def are_related(self, one: str, other: str) -> bool:
        return not self.reach(one).isdisjoint(self.reach(other))

    def contains(self, tip: str, commit: str) -> bool:
        return commit in self.reach(tip)

    def commits(self, old: str, new: str) -> list[str]:
        """What new has and old lacks, oldest first, in the order of `git rev-list --topo-order --reverse`."""
        gained = self.reach(new) - self.reach(old)
        children = Counter(parent for commit in gained for parent in self.parents(commit))
        ordered, ready = [], [commit for commit in gained if not children[commit]]
        while ready:
            ordered.append(ready.pop())
            for parent in self.parents(ordered[-1]):
                children[parent] -= 1
                if parent in gained and not children[parent]:
                    ready.append(parent)
        return ordered[::-1]

    def is_merge(self, commit: str) -> bool:
        return len(self.parents(commit)) > 1

    def unreferenced(self, tip: str) -> list[str]:
        """The ancestors of tip that no ref reaches."""
        return self._run("rev-list", tip, "--not", "--all").split()

    def is_signed(self, commit: str) -> bool:
        """Any signature counts as verified, and so does a commit that GitHub made."""
        return commit in self._signed or self.objects.commit(commit).has_signature

    def changed_workflows(self, old: str, new: str) -> list[str]:
        names = self._ask("diff-tree", "-r", "-z", "--name-only", old, new, "--", ".github/workflows")
        return [name for name in (names or "").split("\0") if name]

    def diffstat(self, base: str, head: str) -> tuple[int, int, int]:
        """Lines added, lines deleted and files changed on head since it left base."""
        span = f"{base}...{head}" if self.are_related(base, head) else f"{base}..{head}"
        lines = self._ask("diff", "--numstat", span) or ""
        rows = [line.replace("-", "0").split("\t") for line in lines.splitlines()]
        return sum(int(row[0]) for row in rows), sum(int(row[1]) for row in rows), len(rows)

    def merged_tree(self, base: str, head: str) -> str | None:
        """None if the two do not merge cleanly."""
        return self._ask("merge-tree", "--write-tree", base, head) if self.are_related(base, head) else None

    def commit(self, tree: str, parents: list[str], message: str, login: str, signed: bool = True) -> str:
        now = datetime.now(timezone.utc)
        commit = self.objects.write_commit(tree, parents, Signature(login, f"{login}@users.noreply.github.com", now),
                                           Signature("GitHub", "noreply@github.com", now), message)
        if signed:
            self._signed.add(commit)
        return commit

    def trial_merge(self, base: str, head: str) -> str | None:
        """The throwaway commit that an open pull request shows as its merge commit."""
        key = ("trial merge", base, head)
        if key not in self._answers:
            tree = self.merged_tree(base, head)
            self._answers[key] = tree and self.commit(tree, [base, head], f"Merge {head} into {base}", "web-flow")
        return self._answers[key]

    def rebase(self, base: str, head: str, login: str) -> str | None:
        """Replays head's commits on base; None if one conflicts."""
        tip = base
        for commit in self.commits(base, head):
            if self.is_merge(commit):
                continue
            # Before git 2.40 merge-tree cannot be told the merge base, so graft our tree onto the commit's parent.
            graft = self.commit(self.objects.commit(tip).tree, self.parents(commit), "graft", login)
            tree = self.merged_tree(graft, commit)
            if tree is None:
                return None
            tip = self.commit(tree, [tip], self.objects.commit(commit).message, login, signed=False)
        return tip


def _read_refs(git_dir: str, folder: str) -> Iterator[tuple[str, str]]:
    """A push may delete a ref or its folder at any moment."""
    with contextlib.suppress(OSError), os.scandir(f"{git_dir}/{folder}") as entries:
        for entry in entries:
            if entry.is_dir():
                yield from _read_refs(git_dir, f"{folder}/{entry.name}")
            elif not entry.name.endswith(".lock"):
                with contextlib.suppress(OSError), open(entry.path, "rb", buffering=0) as file:
                    ref = os.fsencode(f"{folder}/{entry.name}").decode(errors="replace")
                    yield ref, file.read(100).decode(errors="replace").strip()
