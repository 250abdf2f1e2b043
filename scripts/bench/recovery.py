#!/usr/bin/env python3
"""Scores recovery against the git blobs of real commits.

usage: scripts/bench/recovery.py [--verbose] PROGRAMS TRANSCRIPTS COMMITS

PROGRAMS is the folder that holds extract and replay. TRANSCRIPTS is a folder of
sessions. Each line of COMMITS has `session`, `sourceRoot`, `cutoff` and `blobs`,
which maps a path to its git blob id. --verbose names each file that differs.
"""

import collections
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

STATUSES = ["exact", "likely", "partial", "missing", "deleted", "unreported"]


def blob_id(path):
    if not path.is_file():
        return None
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def outcomes(programs, transcripts, commits, scratch):
    """Yields each commit's files with their `file` record, and whether they equal their blob."""
    environment = {"HOME": str(scratch / "home"), "PATH": "/usr/bin:/bin"}
    events, target = scratch / "events", scratch / "target"
    sessions = {path.stem: path for path in transcripts.rglob("*.jsonl")}
    extracted = None
    for commit in sorted(commits, key=lambda commit: commit["session"]):
        if commit["session"] != extracted:
            extracted = commit["session"]
            with events.open("wb") as out:
                extract = [programs / "extract", sessions[extracted]]
                subprocess.run(extract, stdout=out, env=environment, check=True)
        shutil.rmtree(target, ignore_errors=True)
        replay = [programs / "replay", "--target", target]
        replay += ["--source-root", commit["sourceRoot"], "--cutoff", commit["cutoff"]]
        with events.open("rb") as source:
            report = subprocess.run(replay, stdin=source, stdout=subprocess.PIPE, env=environment)
        records = map(json.loads, report.stdout.splitlines())
        files = {record["path"]: record for record in records if record["type"] == "file"}
        for path, blob in commit["blobs"].items():
            record = files.get(path, {"path": path, "status": "unreported", "reason": ""})
            yield commit, record, blob_id(target / path) == blob


def main():
    operands = [Path(word).absolute() for word in sys.argv[1:] if word != "--verbose"]
    if len(operands) != 3:
        sys.exit(__doc__)
    programs, transcripts, listing = operands
    commits = [json.loads(line) for line in listing.read_text().splitlines()]
    files, equal = collections.Counter(), collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for commit, record, is_equal in outcomes(programs, transcripts, commits, Path(scratch)):
            files.update([record["status"], "all"])
            equal.update([record["status"], "all"] if is_equal else [])
            if "--verbose" in sys.argv and not is_equal:
                place = [commit["session"], commit["cutoff"], record["path"]]
                print(record["status"], *place, record["reason"], sep="\t")
    print(f"{'status':12}{'files':>6}{'equal':>7}")
    for status in filter(files.get, STATUSES + ["all"]):
        print(f"{status:12}{files[status]:6}{equal[status]:7}{equal[status] / files[status]:8.1%}")


if __name__ == "__main__":
    main()
