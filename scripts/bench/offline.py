"""Runs a section in a network namespace that has only loopback.

The whole section moves there, so that unshare(1) is on nobody's clock. It is also the first
process of its own PID namespace, and whatever it starts ends with it.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Callable

from process import Failure, Unavailable, find_tool
from trial import Trial

NAMESPACES = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child"]


def run(section: Callable[[Trial], None], trial: Trial) -> None:
    unshare = [find_tool("unshare"), *NAMESPACES]
    if subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0:
        raise Unavailable("other tools run only without a network, and unshare is not allowed here")
    parcel = trial.scratch / "offline.pickle"
    parcel.write_bytes(pickle.dumps((section, trial)))
    if (
        subprocess.run([*unshare, sys.executable, "-B", __file__, parcel], check=False).returncode
        != 0
    ):
        raise Failure("it stopped early")
    trial.report.verdicts = pickle.loads(parcel.read_bytes())


def main() -> None:
    parcel = Path(sys.argv[1])
    section, trial = pickle.loads(parcel.read_bytes())
    section(trial)
    parcel.write_bytes(pickle.dumps(trial.report.verdicts))


if __name__ == "__main__":
    main()
