"""The git commands that the stand-in runs on a bare repository."""

import contextlib
import os
import subprocess
from pathlib import Path


def git_environment() -> dict[str, str]:
    """An environment in which nobody's git configuration applies."""
    return {"PATH": os.environ["PATH"], "LC_ALL": "C", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class GitDir:
    """Commits are given by full id, never by name, so that answers about them can be remembered."""

    def __init__(self, path: Path, default_branch: str) -> None:
        self.path = path
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._signed: set[str] = set()
        path.mkdir(parents=True)
        self._run("init", "--bare", "--template=", f"--initial-branch={default_branch}")

    def _try(self, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str | None:
        """The command's output, or None for status 1, which is git's "no"."""
        done = subprocess.run(["git", f"--git-dir={self.path}", *args], input=stdin, capture_output=True,
                              encoding="utf-8", errors="replace", env=git_environment() | (env or {}))
        if done.returncode not in (0, 1):
            raise RuntimeError(f"git {' '.join(args)}: {done.stderr}")
        return done.stdout.strip() if done.returncode == 0 else None

    def _run(self, *args: str, stdin: str = "", env: dict[str, str] | None = None) -> str:
        output = self._try(*args, stdin=stdin, env=env)
        if output is None:
            raise RuntimeError(f"git {' '.join(args)} failed")
        return output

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
        """Nearly every request needs them, so git is started only where they are not all files of their own."""
        refs = {}
        for parent, _, names in (found for folder in folders for found in os.walk(self.path / folder)):
            for file in (Path(parent, name) for name in names if not name.endswith(".lock")):
                with contextlib.suppress(OSError):  # it has just been deleted
                    refs[os.fsencode(file.relative_to(self.path)).decode(errors="replace")] = file.read_text().strip()
        is_packed = any((self.path / name).exists() for name in ("packed-refs", "reftable"))
        if not is_packed and all(tip.isalnum() for tip in refs.values()):
            return dict(sorted(refs.items()))
        lines = self._run("for-each-ref", "--format=%(refname) %(objectname)", *folders)
        return dict(line.split(" ") for line in lines.split("\n") if line)

    def find_commit(self, name: str) -> str | None:
        return self._try("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def history(self, tip: str) -> list[str]:
        """Newest first."""
        return (self._ask("rev-list", tip) or "").split()

    def set_head(self, branch: str) -> None:
        self._run("symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def set_ref(self, ref: str, new: str, *old: str) -> None:
        self._run("update-ref", ref, new, *old)

    def delete_branch(self, branch: str) -> None:
        self._run("update-ref", "-d", f"refs/heads/{branch}")

    def merge_base(self, one: str, other: str) -> str | None:
        return self._ask("merge-base", one, other)

    def contains(self, tip: str, commit: str) -> bool:
        return self.merge_base(tip, commit) == commit

    def commits(self, old: str, new: str, *options: str) -> list[str]:
        """What new has and old lacks, oldest first."""
        return (self._ask("rev-list", "--reverse", "--topo-order", *options, f"{old}..{new}") or "").split()

    def unreferenced(self, tip: str) -> list[str]:
        """The ancestors of tip that no ref reaches."""
        return self._run("rev-list", tip, "--not", "--all").split()

    def show(self, commit: str, placeholder: str) -> str:
        return self._ask("show", "--no-patch", f"--format={placeholder}", commit) or ""

    def parents(self, commit: str) -> list[str]:
        return self.show(commit, "%P").split()

    def is_signed(self, commit: str) -> bool:
        """Any signature counts as verified, and so does a commit that GitHub made."""
        headers = (self._ask("cat-file", "commit", commit) or "").partition("\n\n")[0]
        return commit in self._signed or "\ngpgsig " in headers

    def changed_workflows(self, old: str, new: str) -> list[str]:
        names = self._ask("diff-tree", "-r", "-z", "--name-only", old, new, "--", ".github/workflows")
        return [name for name in (names or "").split("\0") if name]

    def diffstat(self, base: str, head: str) -> tuple[int, int, int]:
        """Lines added, lines deleted and files changed on head since it left base."""
        lines = self._ask("diff", "--numstat", self.merge_base(base, head) or base, head) or ""
        rows = [line.replace("-", "0").split("\t") for line in lines.splitlines()]
        return sum(int(row[0]) for row in rows), sum(int(row[1]) for row in rows), len(rows)

    def merged_tree(self, base: str, head: str) -> str | None:
        """None if the two do not merge cleanly."""
        return self._ask("merge-tree", "--write-tree", base, head) if self.merge_base(base, head) else None

    def commit(self, tree: str, parents: list[str], message: str, login: str, signed: bool = True) -> str:
        identity = {"GIT_AUTHOR_NAME": login, "GIT_AUTHOR_EMAIL": f"{login}@users.noreply.github.com",
                    "GIT_COMMITTER_NAME": "GitHub", "GIT_COMMITTER_EMAIL": "noreply@github.com"}
        options = [word for parent in parents for word in ("-p", parent)]
        commit = self._run("commit-tree", tree, *options, stdin=message.rstrip() + "\n", env=identity)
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
        for commit in self.commits(base, head, "--no-merges"):
            # Before git 2.40 merge-tree cannot be told the merge base, so graft our tree onto the commit's parent.
            graft = self.commit(f"{tip}^{{tree}}", self.parents(commit), "graft", login)
            tree = self.merged_tree(graft, commit)
            if tree is None:
                return None
            tip = self.commit(tree, [tip], self.show(commit, "%B"), login, signed=False)
        return tip
