"""The machine, and which of its cores the benchmarks use. This imports no NumPy, so it can come before it."""

import os
import platform
import re
from pathlib import Path

_CAN_PIN = hasattr(os, "sched_setaffinity")
CORES = sorted(os.sched_getaffinity(0) if _CAN_PIN else range(os.cpu_count() or 1), reverse=True)


def use_cores(count: int) -> None:
    """Confine this thread to so many cores. The threads and processes that it starts later inherit that."""
    if _CAN_PIN:
        os.sched_setaffinity(0, CORES[:count])


def in_words() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return (
        f"{named[1] if named else platform.processor()} ({platform.machine()}), {len(CORES)} cores, "
        f"{platform.system()}, load {os.getloadavg()[0]:.1f}"
    )
