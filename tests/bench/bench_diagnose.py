"""Diagnoses logs of 200 MB, a usual one and hostile ones: `bench_diagnose.py BUILD_DIR`."""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

LOG_BYTES = 200_000_000
SECONDS, MEGABYTES = 3, 50
BLOCK_BYTES = 2_000_000
STAMP = "2026-05-02T05:00:10.0030560Z "
GREEN = "Successfully installed demo-1.0\n"
ENDING = """
##[group]Run pytest
Traceback (most recent call last):
  File "/venv/lib/python3.12/site-packages/demo/api.py", line 7, in load
NameError: name 'Replicate' is not defined
##[error]Process completed with exit code 1.
"""


def usual(n: int) -> str:
    return (f"{STAMP}#22 155.3 tests/test_model.py::test_layer[{n}] \x1b[32mPASSED\x1b[0m    [ 42%]\n"
            f"{STAMP}I0502 05:00:10.003056 trainer.py:512] step {n}: loss=2.3025 accuracy=0.1134 rate=3.0e-04\n"
            f"{STAMP}Requirement already satisfied: lib{n % 300}>=1 in /venv/lib/python3.12/site-packages (1.2.3)\n")


SHAPES: dict[str, Callable[[int], str]] = {
    "a usual log": usual,
    "one line": lambda n: "connection-",
    "short lines": lambda n: f"ok {n}\n",
    "install lines": lambda n: f" + package-{n}==1.{n}\n",
    "tracebacks": lambda n: (f'Traceback (most recent call last):\n  File "/v/site-packages/p{n}/a.py", line 1, in f\n'
                             f"    g()\nValueError: bad {n % 1000} of {n // 1000}\n"),
    "failed tests": lambda n: f"FAILED tests/test_a.py::test_b[{n}] - assert 1 == 2\n",
}


def write_log(path: Path, make: Callable[[int], str]) -> None:
    block = bytearray()
    count = 0
    while len(block) < BLOCK_BYTES:
        block += make(count).encode()
        count += 1
    with path.open("wb") as file:
        file.write(GREEN.replace("1.0", "2.0").encode())
        for _ in range(LOG_BYTES // BLOCK_BYTES):
            file.write(block)
        file.write(ENDING.encode())


def measure(binary: Path, directory: str) -> tuple[float, float, float]:
    """Returns the seconds on the clock and of the processor, and the peak of memory in MB."""
    start = time.monotonic()
    with subprocess.Popen([binary, "diagnose", "red.log", "green.log"], cwd=directory, stdout=subprocess.PIPE) as run:
        assert run.stdout and b"mergebot block 'demo>=2.0'" in run.stdout.read()
        usage = os.wait4(run.pid, 0)[2]  # its peak is never below this script's own
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    missed = False
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "green.log").write_text(GREEN)
        for name, make in SHAPES.items():
            write_log(Path(directory, "red.log"), make)
            seconds, busy, megabytes = measure(Path(sys.argv[1], "mergebot").resolve(), directory)
            over = seconds > SECONDS or megabytes > MEGABYTES
            missed |= over
            print(f"diagnose, 200 MB, {name}: {seconds:.1f} s ({busy:.1f} s of processor) and {megabytes:.0f} MB"
                  f"{f' (over {SECONDS} s or {MEGABYTES} MB)' if over else ''}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
