"""Times `tftrun diagnose` on large files, and measures its memory. Linux only.

    python benchmarks/diagnose.py [table] [log]

Each file is diagnosed twice into new folders: with nothing compiled, and then with the kernels
cached. Memory is the peak of the command and its workers together.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil


def table(rng, rows=1_000_000, arms=10):
    """Random walks in noise, a minute apart."""
    levels = rng.normal(0, 0.003, (rows, arms)).cumsum(axis=0)
    frame = pd.DataFrame(rng.normal(50 + levels).round(3)).add_prefix("server_")
    frame.insert(0, "time", pd.date_range("2024-01-01", periods=rows, freq="min"))
    return frame


def log(rng, rows=5_000_000):
    """A test of three variants over 30 days, whose rates fall while the last is ramped up."""
    progress = np.sort(rng.random(rows))
    ramp = 0.1 + 0.5 * progress
    is_last = rng.random(rows) < ramp
    variant = np.where(is_last, 2, rng.integers(2, size=rows))
    seconds = (progress * 30 * 86400).round()
    columns = {
        "timestamp": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, unit="s"),
        "user_id": rng.integers(10**9, size=rows),
        "variant": pd.Categorical.from_codes(variant, ["control", "blue", "green"]),
        "converted": (rng.random(rows) < 0.05 - 0.02 * progress + 0.002 * variant).astype(int),
        "propensity": np.where(is_last, ramp, (1 - ramp) / 2).round(4),
    }
    return pd.DataFrame(columns)


def measure(words, cache):
    """The seconds and the peak bytes of a command."""
    start = time.perf_counter()
    environment = os.environ | {"TFTRUN_CACHE": str(cache)}
    command = psutil.Popen(words, env=environment, stdout=subprocess.DEVNULL)
    peak = 0
    while command.poll() is None:
        with suppress(psutil.Error):
            processes = [command, *command.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in processes))
        time.sleep(0.05)
    if command.returncode:
        sys.exit("the diagnosis failed")
    return time.perf_counter() - start, peak


def main(names):
    for make in (table, log):
        if names and make.__name__ not in names:
            continue
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{make.__name__}.csv")
            make(np.random.default_rng(0)).to_csv(path, index=False)
            for state in ("cold", "warm"):
                words = [sys.executable, "-m", "tftrun", "diagnose", path, f"out={folder}/{state}"]
                seconds, peak = measure(words, Path(folder, "kernels"))
                size = f"{path.stat().st_size / 1e6:.0f} MB"
                print(f"{path.name} ({size}), {state}: {seconds:.1f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main(sys.argv[1:])
