"""What the benchmarks share: measuring two things in turn, and one line that sets their figures against a target."""
from __future__ import annotations

import os
import platform
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

Measure = Callable[[], float]  # does the work once, and returns its figure


def milliseconds(work: Callable[[], object]) -> float:
    """Returns how long `work` took on the clock."""
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def alternate(first: Measure, second: Measure, runs: int) -> tuple[float, float]:
    """Returns the median of each. They take turns to go first, so that load and warm caches favour neither."""
    figures: tuple[list[float], list[float]] = ([], [])
    for run in range(runs):
        for side in (run % 2, 1 - run % 2):
            figures[side].append((first, second)[side]())
    return statistics.median(figures[0]), statistics.median(figures[1])


def show(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def compare(work: str, figure: float, beside: str, other: float, unit: str = "ms", *,
            at_most: float | None = None, at_least: float | None = None, faster: float | None = None) -> bool:
    """Prints both figures and their ratio, and returns whether that meets the target, if there is one.

    `at_most` and `at_least` bound figure / other. `faster` is for times: the least that other / figure may be.
    """
    ratio = figure / other
    if faster is not None:
        verdict, met = f"{show(1 / ratio)} times as fast (target: at least {faster:g})", 1 / ratio >= faster
    elif at_least is not None:
        verdict, met = f"ratio {show(ratio)} (target: at least {at_least:g})", ratio >= at_least
    elif at_most is not None:
        verdict, met = f"ratio {show(ratio)} (target: at most {at_most:g})", ratio <= at_most
    else:
        verdict, met = f"ratio {show(ratio)}", True
    print(f"{work}: {show(figure)} {unit}; {beside}: {show(other)} {unit}; {verdict}{'' if met else ' MISSED'}",
          flush=True)
    return met


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2 ** 30
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    return (f"machine: {len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{gigabytes:.0f} GB, {platform.freedesktop_os_release()['PRETTY_NAME']}, {git}, "
            f"load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    print(describe_machine())
