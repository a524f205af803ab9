"""Runs two Python scripts, SETUP and QUERY, with Polars as `pl`, and prints what the second cost, as JSON."""

import json
import resource
import sys
import time
from pathlib import Path

import polars as pl


def peak_kib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


setup, query = sys.argv[1:]
names = {"pl": pl, "col": pl.col}
# The first query starts the thread pools.
pl.scan_csv(b"a\n1\n").group_by("a").len().collect(engine="streaming")
exec(setup, names)
# The peak starts again from what the set-up has kept.
Path("/proc/self/clear_refs").write_text("5")

idle, cpu, start = peak_kib(), time.process_time(), time.perf_counter()
exec(query, names)
wall, cpu = time.perf_counter() - start, time.process_time() - cpu
print(json.dumps({"wall": wall, "cpu": cpu, "peak": (peak_kib() - idle) << 10}))
