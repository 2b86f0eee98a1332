"""On random histories, mergebot lands git's tree or nothing. MERGE_CASES and MERGE_SEED choose the histories."""
import os
import shutil

import pytest

from support import histories
from support.bot import Bot
from support.histories import source_of, target_of
from support.repo import Repo

CASES = int(os.environ.get("MERGE_CASES", "200"))
SEED = int(os.environ.get("MERGE_SEED", "1"))
BATCH = 50


@pytest.mark.parametrize("first", range(1, CASES + 1, BATCH))
def test_what_lands_is_gits_merge_and_most_of_gits_merges_land(tmp_path, first, record_property):
    cases = range(first, first + BATCH)
    original, verdicts = histories.build(tmp_path / "original.git", SEED, cases)
    clean = [case for case in cases if verdicts[case]]
    assert 0 < len(clean) < BATCH
    record_property("clean", len(clean))
    plain = tmp_path / "plain.yml"
    plain.write_text("forward: {resolve: off}")

    for name, path, least_share in [("with-git", os.environ["PATH"], 0.85), ("without-git", "/nonexistent", 0.5)]:
        repo = Repo(shutil.copytree(original.path, tmp_path / name))
        bot = Bot(tmp_path / "home", repo.path)
        results = {case: bot.forward(source_of(case), "--to", target_of(case), "--config", str(plain),
                                     env={"PATH": path}).result for case in cases}
        landed = [case for case in cases if results[case]["status"] == "merged"]
        held = [case for case in cases if results[case]["status"] == "conflict"]
        record_property(name, len(landed))

        assert sorted(landed + held) == list(cases), results
        trees = repo.git("rev-parse", *(f"{target_of(case)}^{{tree}}" for case in landed)).split()
        assert dict(zip(landed, trees)) == {case: verdicts[case] for case in landed}, name
        assert len(landed) >= least_share * len(clean), name
        before, after = original.branches(), repo.branches()
        assert {branch for branch in before if after[branch] != before[branch]} == set(map(target_of, landed))
        repo.git("fsck", "--connectivity-only")
