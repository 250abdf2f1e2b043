"""daybook and claude-file-recovery, each rebuilding the files of known commits."""

from __future__ import annotations

import hashlib
import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from process import Failure, Pipeline, Unavailable
from timing import Timing
from trial import Trial
from world import World, lines_of


@dataclass(frozen=True)
class Commit:
    session: str
    root: str
    cutoff: str
    # git's id for each file, by its path under the root.
    blobs: dict[str, str]


@dataclass
class Score:
    exact: int = 0
    seconds: float = 0

    def add(self, recover: Pipeline, tree: Path, commit: Commit) -> None:
        self.seconds += recover.run()
        self.exact += sum(blob_id(tree / path) == blob for path, blob in commit.blobs.items())


def blob_id(path: Path) -> str | None:
    if not path.is_file():
        return None
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def read_commits(history: Path | None) -> list[Commit]:
    if history is None or not (history / "commits.jsonl").is_file():
        return []
    try:
        rows = [json.loads(line) for line in lines_of(history / "commits.jsonl") if line.strip()]
        return [
            Commit(row["session"], row["sourceRoot"], row["cutoff"], row["blobs"]) for row in rows
        ]
    except (ValueError, KeyError, TypeError) as why:
        raise Failure(f"commits.jsonl is not as daybook-bench(7) describes ({why})") from why


def rebuild(world: World, commit: Commit, ours: Score, theirs: Score) -> None:
    tree, its_tree = world.home / "ours", world.home / "theirs"
    recover = world.daybook(
        "recover", "--source-root", commit.root, "--cutoff", commit.cutoff, "--target", tree
    )
    extract = world.tool(
        "claude-file-recovery", "extract-files", "--before", commit.cutoff, "--output", its_tree
    )
    # Either may find nothing to rebuild, or stop part of the way. What it wrote is still scored.
    ours.add(replace(recover, statuses=(0, 2, 10)), tree, commit)
    theirs.add(replace(extract, statuses=(0, 1)), its_tree / commit.root.lstrip("/"), commit)


def claude_file_recovery(trial: Trial) -> None:
    """For each commit, both start from a HOME that holds its session and no other."""
    commits = read_commits(trial.options.history)
    files = sum(len(commit.blobs) for commit in commits)
    if files == 0:
        raise Unavailable("the history has no commits.jsonl")
    if not (trial.options.programs / "replay").is_file():
        raise Unavailable("replay is not built")
    transcripts = {path.stem: path for path in trial.history.transcripts()}
    ours, theirs = Score(), Score()
    for commit in commits:
        if commit.session not in transcripts:
            raise Failure(f"commits.jsonl names {commit.session}, which the history lacks")
        source = transcripts[commit.session]
        with trial.world("commit") as world:
            (world.projects / source.parent.name).mkdir()
            shutil.copy2(source, world.projects / source.parent.name)
            rebuild(world, commit, ours, theirs)
    trial.report.counts(f"byte-exact, of {files} files", ours.exact, theirs.exact, files)
    trial.report.ratio("time for all commits", Timing(ours.seconds, 1), Timing(theirs.seconds, 1))
