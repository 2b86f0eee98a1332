"""Reads a 250 MB conda index, plain and compressed, and then looks a package up in it: `bench_conda.py BUILD_DIR`."""
from __future__ import annotations

import hashlib
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from support.bot import Bot
from support.index import Index, Reply

INDEX_BYTES = 250_000_000
VERSIONS, BUILDS = 10, 3
MEGABYTES, WARM_MILLISECONDS = 100, 50


def make_index() -> tuple[bytes, int]:
    """Returns an index with records of the usual fields, and how many they are."""
    records: list[str] = []
    size = 0
    while size < INDEX_BYTES:
        number = len(records)
        name, version = f"package-{number // (VERSIONS * BUILDS)}", f"1.{number // BUILDS % VERSIONS}.0"
        digest = hashlib.sha256(str(number).encode()).hexdigest()
        record = {"build": f"h{digest[:7]}_0", "build_number": 0, "license": "BSD-3-Clause", "md5": digest[:32],
                  "depends": [f"library-{number % 97 + n} >=1.{n},<2.0a0" for n in range(7)], "name": name,
                  "sha256": digest, "size": number, "subdir": "noarch", "timestamp": 1_600_000_000_000 + number,
                  "version": version}
        records.append(f'"{name}-{version}-h{digest[:7]}_0.conda":{json.dumps(record, separators=(",", ":"))}')
        size += len(records[-1]) + 1
    return ('{"packages":{},"packages.conda":{' + ",".join(records) + "}}").encode(), len(records)


def look_up(asker: Bot) -> tuple[float, float]:
    """Returns the time in ms and the peak of memory in MB."""
    run = asker.run("conda", "package-5000")
    assert run.code == 0 and len(run.json["found"]) == VERSIONS, run
    return run.json["microseconds"] / 1000, run.json["peak_kb"] / 1024


def main() -> int:
    tool = str(Path(sys.argv[1], "tests/bench/ask_registry").resolve())
    plain, count = make_index()
    packed = subprocess.check_output(["zstd", "-c"], input=plain)
    missed = False
    for form, body in [("repodata.json", plain), ("repodata.json.zst", packed)]:
        with tempfile.TemporaryDirectory() as directory, Index(Path(directory)) as index:
            index.canned[f"/conda/noarch/{form}"] = Reply(body)
            asker = Bot(Path(directory, "home"), Path(directory), tool)
            asker.env["MERGEBOT_CONDA_URL"] = index.url("conda")
            cold, megabytes = look_up(asker)
            warm = statistics.median(look_up(asker)[0] for _ in range(9))
        over = megabytes > MEGABYTES or warm > WARM_MILLISECONDS
        missed |= over
        print(f"conda, {form}, {count:,} records: {cold / 1000:.1f} s and {megabytes:.0f} MB, then {warm:.1f} ms"
              f"{f' (over {MEGABYTES} MB or {WARM_MILLISECONDS} ms)' if over else ''}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
