#!/usr/bin/env python3
"""Scores recovery against the git blobs of real commits.

`programs` is the folder that holds extract and replay. `transcripts` is a folder of
sessions. Each line of `commits` has `session`, `sourceRoot`, `cutoff` and `blobs`,
which maps a path to its git blob id.

With --base, each commit is recovered onto the one before, with its history or without.
That repository is built from the recovered files that match their blobs.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Set before the import, or Python leaves __pycache__ in the tree.
sys.dont_write_bytecode = True

from commits import Commit, blob_id, read_commits  # noqa: E402
from process import Failure  # noqa: E402

LABELS = ["exact", "likely", "stale", "conflict", "partial", "missing", "deleted", "unreported"]
HARMS = ["removed", "rolled back", "changed"]


class Replayer:
    """Recovers the project as it was at a commit, into `target`."""

    def __init__(self, programs: Path, transcripts: Path, scratch: Path) -> None:
        self.programs, self.scratch, self.target = programs, scratch, scratch / "target"
        self.environment = {"HOME": str(scratch / "home"), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        self.headers: dict[str, dict[str, Any]] = {}
        for path in transcripts.rglob("*.jsonl"):
            with (scratch / path.stem).open("w+b") as events:
                extract = [programs / "extract", path]
                subprocess.run(extract, stdout=events, env=self.environment, check=True)
                events.seek(0)
                self.headers[path.stem] = json.loads(events.readline() or "{}").get("data", {})

    def sessions(self, commit: Commit, is_all: bool) -> list[str]:
        if commit.session not in self.headers:
            raise Failure(f"there is no session {commit.session}")
        others = [
            name
            for name, header in self.headers.items()
            if is_all and header.get("cwd") == commit.root and header["started"] < commit.cutoff
        ]
        return sorted({commit.session, *others})

    def run(self, commit: Commit, is_all: bool, flags: list[str]) -> dict[str, dict[str, Any]]:
        """Returns each file's record. A replay that stops early is scored on what it wrote."""
        shutil.rmtree(self.target, ignore_errors=True)
        replay = [str(self.programs / "replay"), "--target", str(self.target), *flags]
        replay += ["--source-root", commit.root, "--cutoff", commit.cutoff]
        events = b"".join(
            (self.scratch / name).read_bytes() for name in self.sessions(commit, is_all)
        )
        report = subprocess.run(
            replay, input=events, stdout=subprocess.PIPE, env=self.environment, check=False
        )
        records = map(json.loads, report.stdout.splitlines())
        return {record["path"]: record for record in records if record["type"] == "file"}


@dataclass
class Base:
    """A repository with the commits of one root so far."""

    folder: Path
    has_git: bool
    # The ids that each path has had, in order.
    ids: dict[str, list[str]]

    def add(self, commit: Commit, replayer: Replayer) -> None:
        replayer.run(commit, False, [])
        for path, blob in commit.blobs.items():
            if blob_id(replayer.target / path) == blob:
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(replayer.target / path, self.folder / path)
                self.ids.setdefault(path, []).append(blob)
        if self.has_git and self.ids:
            environment = dict(replayer.environment)
            for role in ["AUTHOR", "COMMITTER"]:
                values = {"NAME": "bench", "EMAIL": "bench@localhost", "DATE": commit.cutoff}
                environment |= {f"GIT_{role}_{key}": value for key, value in values.items()}
            for words in ["init -qb base", "add -Af", "commit -q --allow-empty -m commit"]:
                git = ["git", "-C", str(self.folder), *words.split()]
                subprocess.run(git, env=environment, check=True, stderr=subprocess.DEVNULL)

    def harm(self, path: str, target: Path) -> str | None:
        found = blob_id(target / path)
        if found == self.ids[path][-1]:
            return None
        if found is None:
            return "removed"
        return "rolled back" if found in self.ids[path] else "changed"


def label(record: dict[str, Any]) -> str:
    if record.get("conflict"):
        return "conflict"
    return "stale" if record.get("stale") else str(record.get("status", "unreported"))


def score(options: argparse.Namespace, scratch: Path) -> None:
    replayer = Replayer(options.programs.absolute(), options.transcripts, scratch)
    files: Counter[str] = Counter()
    equal: Counter[str] = Counter()
    harms: Counter[str] = Counter()
    bases: dict[str, Base] = {}
    for commit in sorted(read_commits(options.commits), key=lambda commit: commit.cutoff):
        empty = Base(scratch / f"base{len(bases)}", options.base == "git", {})
        base = bases.setdefault(commit.root, empty)
        flags = ["--base", str(base.folder)] if base.ids else []
        records = replayer.run(commit, options.all_sessions, flags)
        faults = {}
        for path, blob in commit.blobs.items():
            name = label(records.get(path, {}))
            files.update([name, "all"])
            if blob_id(replayer.target / path) == blob:
                equal.update([name, "all"])
            else:
                faults[path] = name
        for path in base.ids.keys() - commit.blobs.keys():
            harms["all"] += 1
            if harm := base.harm(path, replayer.target):
                harms[harm] += 1
                faults[path] = harm
        if options.verbose:
            for path, fault in faults.items():
                reason = records.get(path, {}).get("reason", "")
                print(fault, commit.session, commit.cutoff, path, reason, sep="\t")
        if options.base:
            base.add(commit, replayer)
    print(f"{'label':12}{'files':>6}{'equal':>7}")
    for name in filter(files.get, [*LABELS, "all"]):
        print(f"{name:12}{files[name]:6}{equal[name]:7}{equal[name] / files[name]:8.1%}")
    if options.base:
        counts = ", ".join(f"{harms[harm]} {harm}" for harm in HARMS)
        print(f"of the bases' {harms['all']} other files: {counts}")


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("--verbose", action="store_true", help="name each file that differs")
    parser.add_argument("--all-sessions", action="store_true", help="replay all of a root's")
    parser.add_argument("--base", choices=["git", "folder"], help="recover onto a base")
    for name in ["programs", "transcripts", "commits"]:
        parser.add_argument(name, type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        score(parser.parse_args(), Path(scratch))


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"recovery.py: {error}")
