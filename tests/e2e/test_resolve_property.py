"""On random version branches, what lands holds both sides' changes. RESOLVE_CASES and RESOLVE_SEED choose them."""
import os

import pytest

from support.histories import FILE, Stream
from support.versioned import Case

CASES = int(os.environ.get("RESOLVE_CASES", "300"))
SEED = int(os.environ.get("RESOLVE_SEED", "1"))
BATCH = 100
LEAST_SHARE = 0.2


def import_cases(repo, cases):
    """Returns the tips, as case/NUMBER/target and case/NUMBER/source. They are no branches yet."""
    stream = Stream()
    for number, case in cases.items():
        trees = {name: {path: (FILE, text) for path, text in tree.items()} for name, tree in case.trees().items()}
        target, source = f"case/{number}/target", f"case/{number}/source"
        base = stream.commit(source, trees["base"])
        stream.commit(source, trees["source"], base)
        stream.commit(target, trees["target"], stream.commit(target, trees["bump"], base))
    repo.git("fast-import", "--quiet", "--force", stdin="".join(stream.parts).encode())
    return repo.branches()


def set_branches(repo, tips):
    (repo.path / "packed-refs").write_text("".join(f"{tip} refs/heads/{name}\n" for name, tip in tips.items()))
    for path in list((repo.path / "refs/heads").rglob("*")):
        if path.is_file():
            path.unlink()


def faults(repo, case, commit, git_tree, conflicted):
    if strays := set(repo.git("diff-tree", "-r", "--name-only", git_tree, commit).splitlines()) - set(conflicted):
        yield f"unlike git's clean merge: {strays}"
    for path in conflicted:
        file, result = case.files[path], repo.read(commit, path)
        has_marker = any(line.startswith(("<<<<<<<", "|||||||", "=======", ">>>>>>>")) for line in result.splitlines())
        if fault := "a conflict marker" if has_marker else file.fault(result):
            yield (f"{path}: {fault}\n-- base\n{file.text(file.base)}\n-- target\n{file.text(file.target)}\n"
                   f"-- source\n{file.text(file.source)}\n-- result\n{result}")


@pytest.mark.parametrize("first", range(1, CASES + 1, BATCH))
def test_what_lands_holds_every_change_but_the_projects_version(repo, bot, first, record_property):
    cases = {number: Case(SEED, number) for number in range(first, first + BATCH)}
    tips = import_cases(repo, cases)
    conflicts, resolved, found = 0, 0, []

    for number, case in cases.items():
        target, source = tips[f"case/{number}/target"], tips[f"case/{number}/source"]
        set_branches(repo, {case.target: target, case.source: source})
        merge = repo.run("merge-tree", "--write-tree", "--name-only", "--no-messages", target, source)
        git_tree, *conflicted = merge.stdout.decode().split()

        result = bot.forward(case.source, "--to", case.target).results[0]

        # Where both sides made the same change, a clean merge is "resolved" too: it repairs the history.
        assert result["status"] in ("resolved", *(["proposed", "conflict"] if conflicted else ["merged"])), number
        conflicts += bool(conflicted)
        resolved += bool(conflicted) and result["status"] == "resolved"
        if result["status"] in ("merged", "resolved"):
            found += [f"case {number}: {text}" for text in faults(repo, case, result["commit"], git_tree, conflicted)]

    record_property("conflicts", conflicts)
    record_property("resolved", resolved)
    assert not found, f"{len(found)} faults; the smallest is {min(found, key=len)}"
    assert resolved >= LEAST_SHARE * conflicts > 0
