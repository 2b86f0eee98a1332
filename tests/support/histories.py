"""Seeded random pairs of diverged branches, with git's verdict on merging each."""
from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

from support.repo import Repo

Tree = dict[str, tuple[str, str]]  # path: (mode, content)

ATTRIBUTES = "*.log merge=union\n*.lock -merge\n"
DIRECTORIES = ["", "", "a/", "a/", "b/", "a/b/", "c/d/"]
NAMES = ["a", "b", "a.c", "x", "y", "z", "w.txt", "n.log", "p.lock"]  # some are directories too; a.c sorts before a/
REPETITIVE = ["{\n", "}\n", "\n", "return 0;\n", "i++;\n"]
FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"


def source_of(case: int) -> str:
    return f"release-{case}.0"


def target_of(case: int) -> str:
    return f"release-{case}.1"


def fits(tree: Tree, path: str) -> bool:
    return not any(f"{other}/".startswith(f"{path}/") or path.startswith(f"{other}/") for other in tree)


class Author:
    """Makes random files and random changes to them."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.repetition = rng.choice([0, 0, 0.3, 0.8])

    def lines(self, count: int) -> list[str]:
        return [self.rng.choice(REPETITIVE) if self.rng.random() < self.repetition
                else f"line {self.rng.getrandbits(24):x}\n" for _ in range(count)]

    def entry(self, tree: Tree) -> tuple[str, str]:
        text = "".join(self.lines(self.rng.randint(1, 24)))
        kinds = [(FILE, text), (EXECUTABLE, text), (FILE, ""), (FILE, "same\n"), (EXECUTABLE, "same\n"),
                 (FILE, "\0" + text), (FILE, text.rstrip()), (FILE, text.replace("\n", "\r\n")),
                 (LINK, self.rng.choice(NAMES)), (SUBMODULE, f"{self.rng.randint(1, 4):040}"),
                 self.rng.choice(list(tree.values()) or [(FILE, text)])]
        return self.rng.choices(kinds, [24, 2, 1, 1, 1, 1, 1, 1, 2, 2, 2])[0]

    def path(self) -> str:
        return self.rng.choice(DIRECTORIES) + self.rng.choice(NAMES)

    def add(self, tree: Tree) -> None:
        if fits(tree, path := self.path()):
            tree[path] = self.entry(tree)

    def edit(self, tree: Tree, path: str) -> None:
        mode, content = tree[path]
        if mode in (LINK, SUBMODULE):
            tree[path] = (mode, f"{self.rng.randint(1, 4):040}")
            return
        lines = content.splitlines(keepends=True)
        for _ in range(self.rng.choice([1, 1, 1, 2, 4])):
            start = self.rng.randint(0, len(lines))
            end = start + self.rng.randint(0, 3)
            block, how = lines[start:end], self.rng.choice(["replace", "replace", "replace", "move", "copy"])
            if how != "copy":
                lines[start:end] = self.lines(self.rng.randint(0, 3)) if how == "replace" else []
            if how != "replace":
                at = self.rng.randint(0, len(lines))
                lines[at:at] = block
        tree[path] = (mode, "".join(lines))

    def delete(self, tree: Tree, path: str) -> None:
        del tree[path]

    def move(self, tree: Tree, path: str) -> None:
        entry = tree.pop(path)
        new = self.rng.choice([self.path(), self.rng.choice(DIRECTORIES) + path.rpartition("/")[2]])
        new = new if fits(tree, new) else path
        tree[new] = entry
        if self.rng.random() < 0.4:
            self.edit(tree, new)

    def move_directory(self, tree: Tree, path: str) -> None:
        """Moves the directory that holds the path, deletes it, or puts a file in its place."""
        old, new = path.rpartition("/")[0] + "/", self.rng.choice([*DIRECTORIES, "e/", "f/g/", None, None])
        taken = {name: tree.pop(name) for name in list(tree) if name.startswith(old)}
        for name, entry in taken.items():
            if new is not None and fits(tree, new + name[len(old):]):
                tree[new + name[len(old):]] = entry
        if taken and self.rng.random() < 0.2 and fits(tree, old[:-1]):
            tree[old[:-1]] = self.entry(tree)

    def chmod(self, tree: Tree, path: str) -> None:
        mode, content = tree[path]
        tree[path] = ({FILE: EXECUTABLE, EXECUTABLE: FILE}.get(mode, mode), content)

    def replace(self, tree: Tree, path: str) -> None:
        tree[path] = self.entry(tree)

    def change(self, before: Tree) -> Tree:
        tree = dict(before)
        steps = [self.edit, self.delete, self.move, self.move_directory, self.chmod, self.replace]
        for _ in range(self.rng.randint(1, 3)):
            if not tree or self.rng.random() < 0.2:
                self.add(tree)
            else:
                self.rng.choices(steps, [10, 2, 4, 2, 1, 1])[0](tree, self.rng.choice(list(tree)))
        return tree

    def merge(self, base: Tree, ours: Tree, theirs: Tree) -> Tree:
        """Merges as a hasty person might: whole files, and one side's where both changed."""
        tree: Tree = {}
        for path in sorted({*ours, *theirs}):
            entry = theirs.get(path) if ours.get(path) == base.get(path) else ours.get(path)
            if entry and fits(tree, path):
                tree[path] = entry
        return tree


class Stream:
    """Input for git fast-import."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.marks = 0

    def commit(self, branch: str, tree: Tree, *parents: int) -> int:
        self.marks += 1
        self.parts.append(f"reset refs/heads/{branch}\ncommit refs/heads/{branch}\nmark :{self.marks}\n"
                          f"committer Maintainer <maintainer@example.com> {1_700_000_000 + self.marks} +0000\n"
                          "data 7\nChange\n")
        self.parts += [f"{'merge' if index else 'from'} :{parent}\n" for index, parent in enumerate(parents)]
        self.parts.append("deleteall\n")
        for path, (mode, content) in {**tree, ".gitattributes": (FILE, ATTRIBUTES)}.items():
            self.parts.append(f"M {mode} {content} {path}\n" if mode == SUBMODULE
                              else f"M {mode} inline {path}\ndata {len(content)}\n{content}\n")
        return self.marks


def write_case(stream: Stream, seed: int, case: int) -> None:
    author = Author(random.Random(f"{seed}/{case}"))
    base: Tree = {}
    for _ in range(author.rng.randint(1, 10)):
        author.add(base)
    root = stream.commit(source_of(case), base)
    source, target = author.change(base), author.change(base)
    if author.rng.random() < 0.1:  # the target has picked the source's change
        target = author.change(source)
    marks = stream.commit(source_of(case), source, root), stream.commit(target_of(case), target, root)
    for _ in range(author.rng.choices([0, 1, 2], [17, 2, 1])[0]):  # criss-cross
        source, target = (author.change(author.merge(base, source, target)),
                          author.change(author.merge(base, target, source)))
        marks = stream.commit(source_of(case), source, *marks), stream.commit(target_of(case), target, *marks[::-1])


def build(path: Path, seed: int, cases: Sequence[int]) -> tuple[Repo, dict[int, str | None]]:
    """Returns a repository with two branches for each case, and git's merged tree for each, or None for a conflict."""
    stream = Stream()
    for case in cases:
        write_case(stream, seed, case)
    repo = Repo.init(path, head=target_of(cases[0]))
    repo.git("fast-import", "--quiet", "--force", stdin="".join(stream.parts).encode())

    attributes = path / "info/attributes"  # in a bare repository, git reads no others
    attributes.parent.mkdir(exist_ok=True)
    attributes.write_text(ATTRIBUTES)
    verdicts: dict[int, str | None] = {}
    for case in cases:
        done = repo.run("merge-tree", "--write-tree", target_of(case), source_of(case))
        assert done.returncode in (0, 1, -6), done.stderr  # a git that aborts has made no merge
        verdicts[case] = None if done.returncode else done.stdout.decode().strip()
    attributes.unlink()
    return repo, verdicts
