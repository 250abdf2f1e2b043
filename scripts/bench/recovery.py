#!/usr/bin/env python3
"""Scores recovery against the git blobs of real commits.

usage: scripts/bench/recovery.py [--verbose] PROGRAMS TRANSCRIPTS COMMITS

PROGRAMS is the folder that holds extract and replay. TRANSCRIPTS is a folder of
sessions. Each line of COMMITS has `session`, `sourceRoot`, `cutoff` and `blobs`,
which maps a path to its git blob id. --verbose names each file that differs.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Set before the import, or Python leaves __pycache__ in the tree.
sys.dont_write_bytecode = True

from commits import Commit, blob_id, read_commits  # noqa: E402
from process import Failure  # noqa: E402

STATUSES = ["exact", "likely", "partial", "missing", "deleted", "unreported"]


@dataclass(frozen=True)
class Outcome:
    commit: Commit
    path: str
    status: str
    reason: str
    equals_blob: bool


def outcomes(
    programs: Path, transcripts: Path, commits: list[Commit], scratch: Path
) -> Iterator[Outcome]:
    """Recovers each commit, and yields the result for each of its files."""
    environment = {"HOME": str(scratch / "home"), "PATH": "/usr/bin:/bin"}
    events, target = scratch / "events", scratch / "target"
    sessions = {path.stem: path for path in transcripts.rglob("*.jsonl")}
    extracted = None
    for commit in sorted(commits, key=lambda commit: commit.session):
        if commit.session not in sessions:
            raise Failure(f"{transcripts} has no session {commit.session}")
        if commit.session != extracted:
            extracted = commit.session
            with events.open("wb") as out:
                extract = [programs / "extract", sessions[extracted]]
                subprocess.run(extract, stdout=out, env=environment, check=True)
        shutil.rmtree(target, ignore_errors=True)
        replay = [str(programs / "replay"), "--target", str(target)]
        replay += ["--source-root", commit.root, "--cutoff", commit.cutoff]
        with events.open("rb") as source:
            # A replay that stops early is still scored on what it wrote.
            report = subprocess.run(
                replay, stdin=source, stdout=subprocess.PIPE, env=environment, check=False
            )
        records = map(json.loads, report.stdout.splitlines())
        files = {record["path"]: record for record in records if record["type"] == "file"}
        for path, blob in commit.blobs.items():
            record = files.get(path, {"status": "unreported", "reason": ""})
            equals_blob = blob_id(target / path) == blob
            yield Outcome(commit, path, record["status"], record["reason"], equals_blob)


def main() -> None:
    operands = [Path(word).absolute() for word in sys.argv[1:] if word != "--verbose"]
    if len(operands) != 3:
        sys.exit(__doc__)
    programs, transcripts, listing = operands
    files: Counter[str] = Counter()
    equal: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for outcome in outcomes(programs, transcripts, read_commits(listing), Path(scratch)):
            files.update([outcome.status, "all"])
            if outcome.equals_blob:
                equal.update([outcome.status, "all"])
            elif "--verbose" in sys.argv:
                place = [outcome.commit.session, outcome.commit.cutoff, outcome.path]
                print(outcome.status, *place, outcome.reason, sep="\t")
    print(f"{'status':12}{'files':>6}{'equal':>7}")
    for status in filter(files.get, [*STATUSES, "all"]):
        print(f"{status:12}{files[status]:6}{equal[status]:7}{equal[status] / files[status]:8.1%}")


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"recovery.py: {error}")
