"""The time and the peak memory of one run."""

from __future__ import annotations

import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from process import Pipeline
from report import MB

RUSAGE = Path(__file__).resolve().with_name("rusage.py")


@dataclass(frozen=True)
class Usage:
    seconds: float
    # Bytes, for each stage. The peak of a workflow is that of its largest program.
    peaks: list[int]


def memory_limit(longest_line: int) -> int:
    return 64 * MB + 3 * longest_line


def measure(pipeline: Pipeline, cap_mb: int = 0) -> Usage:
    # Only Linux counts every allocation against RLIMIT_DATA.
    cap = cap_mb * MB if sys.platform == "linux" else 0
    with tempfile.TemporaryDirectory() as folder:
        results = [Path(folder, f"peak{number}") for number in range(len(pipeline.stages))]
        stages = [
            [sys.executable, "-IS", str(RUSAGE), str(result), str(cap), *stage]
            for result, stage in zip(results, pipeline.stages)
        ]
        replace(pipeline, stages=stages).run()
        times, peaks = zip(*(result.read_text().split() for result in results))
        return Usage(max(map(float, times)), [int(peak) for peak in peaks])
