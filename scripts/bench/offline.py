"""Runs a section in a network namespace that has only loopback.

The whole section runs there, so that no timing includes the start of unshare(1). It is also the
first process of its own PID namespace, so every process that it starts ends with it.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Callable

from context import HistoryBench
from process import Failure, Unavailable, find_tool

NAMESPACES = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child"]


def run(section: Callable[[HistoryBench], None], bench: HistoryBench) -> None:
    unshare = [find_tool("unshare"), *NAMESPACES]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0:
        raise Unavailable("other tools run only without a network, and unshare is not allowed here")
    state_file = bench.scratch / "offline.pickle"
    state_file.write_bytes(pickle.dumps((section, bench)))
    if (
        subprocess.run(
            [*unshare, sys.executable, "-B", __file__, state_file], check=False
        ).returncode
        != 0
    ):
        raise Failure("the section stopped early")
    bench.report.verdicts = pickle.loads(state_file.read_bytes())


def main() -> None:
    state_file = Path(sys.argv[1])
    section, bench = pickle.loads(state_file.read_bytes())
    section(bench)
    state_file.write_bytes(pickle.dumps(bench.report.verdicts))


if __name__ == "__main__":
    main()
