"""The repositories that the benchmarks of forwards run on: generated ones, and working copies of any."""
from __future__ import annotations

import hashlib
import inspect
import random
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from support.repo import Repo, git_environment

EPOCH, YEARS = 1_500_000_000, 5
FIX_EVERY = 15  # commits
FILES_A_COMMIT = 4


@dataclass(frozen=True)
class Shape:
    """By default, a large and busy project. Its version branches follow each other at even steps."""

    files: int = 2_500
    lines: int = 250  # in a file
    commits: int = 10_000
    branches: int = 60
    pulls: int = 8_000  # refs/pull/N/head, each at a commit that no branch has


def branch_name(number: int) -> str:
    return f"release/1.{number}"


def path_of(file: int) -> str:
    return f"module{file % 12}/src/main/area{file // 12 % 8}/part{file // 96 % 6}/File{file}.txt"


def plan_edits(shape: Shape) -> list[list[int]]:
    """Returns the files that each commit edits. Fixes have every tenth file to themselves, so they merge cleanly."""
    chance = random.Random(1)
    for_features = [file for file in range(shape.files) if file % 10]
    return [[chance.randrange(0, shape.files, 10)] if number % FIX_EVERY == 0
            else chance.sample(for_features, FILES_A_COMMIT) for number in range(shape.commits)]


def blobs(shape: Shape, edits: list[list[int]], marks: dict[tuple[int, int], int]) -> Iterator[str]:
    """A file's versions come in a row, so that they are stored as deltas. Marks each by file and commit."""
    chance = random.Random(2)
    words = [chance.randbytes(4).hex() for _ in range(2_000)]
    editors: list[list[int]] = [[-1] for _ in range(shape.files)]
    for number, files in enumerate(edits):
        for file in files:
            editors[file].append(number)
    for file, numbers in enumerate(editors):
        lines = [" ".join(chance.choices(words, k=5)) for _ in range(shape.lines)]
        for number in numbers:
            lines[chance.randrange(shape.lines)] = " ".join(chance.choices(words, k=5))
            text = "\n".join(lines) + "\n"
            marks[file, number] = len(marks) + 1
            yield f"blob\nmark :{len(marks)}\ndata {len(text)}\n{text}"


def history(shape: Shape) -> Iterator[str]:
    """Features go to the newest branch. Fixes go to the one before, and are merged forward."""
    def commit(ref: str, number: int, message: str, *rest: str) -> str:
        time = EPOCH + number * YEARS * 365 * 86_400 // shape.commits
        return (f"commit {ref}\ncommitter M <m@example.com> {time} +0000\ndata {len(message)}\n{message}\n"
                + "".join(f"{line}\n" for line in rest))

    edits = plan_edits(shape)
    marks: dict[tuple[int, int], int] = {}
    yield from blobs(shape, edits, marks)
    newest = -1
    for number, files in enumerate(edits):
        line = number * shape.branches // shape.commits
        older, ref = (f"refs/heads/{branch_name(each)}" for each in (line - 1, line))
        if line > newest:
            newest = line
            start = [f"from {older}"] if line else [f"M 100644 :{marks[file, -1]} {path_of(file)}"
                                                    for file in range(shape.files)]
            yield commit(ref, number, f"Begin 1.{line}", *start, f"M 100644 inline VERSION\ndata <<.\n1.{line}.0\n.")
            if line > 1:
                yield f"reset refs/tags/v1.{line - 2}.0\nfrom refs/heads/{branch_name(line - 2)}\n"
        changes = [f"M 100644 :{marks[file, number]} {path_of(file)}" for file in files]
        if line and number % FIX_EVERY == 0:
            yield commit(older, number, f"Fix {number} (#{number})", *changes)
            yield commit(ref, number, f"Merge branch '{branch_name(line - 1)}' into {branch_name(line)}",
                         f"merge {older}", *changes)
        else:
            yield commit(ref, number, f"Change {number} (#{number})", *changes)
    for pull in range(shape.pulls):
        yield commit("refs/pulls", pull * shape.commits // shape.pulls, f"Pull request {pull}")


def cached(build: Path, name: str, recipe: str, fill: Callable[[Repo], None]) -> Repo:
    """Returns a repository that is filled once and kept under `build`, until `recipe` changes. Leave it as it is."""
    path = build.resolve() / "bench" / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.git"
    if not path.exists():
        shutil.rmtree(path.with_suffix(".new"), ignore_errors=True)
        repo = Repo.init(path.with_suffix(".new"))
        fill(repo)
        repo.path.rename(path)
    return Repo(path)


def fast_import(repo: Repo, stream: Iterable[str]) -> None:
    with subprocess.Popen(["git", "-C", repo.path, "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True,
                          env=git_environment()) as importer:
        assert importer.stdin
        importer.stdin.writelines(stream)
    assert importer.returncode == 0


def generate(build: Path, shape: Shape) -> Repo:
    def fill(repo: Repo) -> None:
        fast_import(repo, history(shape))
        pulls = repo.git("rev-list", "--glob=refs/pull[s]").split()
        refs = refs_of(repo) | {f"refs/pull/{number}/head": tip for number, tip in enumerate(pulls, 1)}
        refs.pop("refs/pulls", None)
        write_refs(repo, refs)
        repo.git("symbolic-ref", "HEAD", f"refs/heads/{branch_name(shape.branches - 1)}")
        repo.git("repack", "-adbq")  # with a bitmap, as a forge keeps it

    code = inspect.getsource(plan_edits) + inspect.getsource(blobs) + inspect.getsource(history)
    return cached(build, "project", repr(shape) + code, fill)


def refs_of(repo: Repo) -> dict[str, str]:
    lines = repo.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    return {name: tip for name, tip in map(str.split, lines)}


def write_refs(repo: Repo, refs: Mapping[str, str], packed: bool = True) -> None:
    """Replaces all refs. `git update-ref` would take minutes for 50,000."""
    shutil.rmtree(repo.path / "refs")
    (repo.path / "refs/heads").mkdir(parents=True)
    (repo.path / "packed-refs").write_text("".join(f"{refs[name]} {name}\n" for name in sorted(refs)) if packed else "")
    if packed:
        repo.git("pack-refs", "--all")  # adds the peeled tags
        return
    for name, tip in refs.items():
        (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
        (repo.path / name).write_text(f"{tip}\n")


def borrow(path: Path, lender: Repo, head: str, refs: Mapping[str, str], packed: bool = True) -> Repo:
    """Makes a bare repository with these refs, and the objects of `lender`."""
    repo = Repo.init(path, head=head)
    objects = lender.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
    (path / "objects/info/alternates").write_text(f"{objects}\n")
    write_refs(repo, refs, packed)
    return repo
