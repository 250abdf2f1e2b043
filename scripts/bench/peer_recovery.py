"""daybook and claude-file-recovery, each rebuilding the files of known commits."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from commits import Commit, blob_id, read_commits
from context import HistoryBench
from process import Failure, Pipeline, Unavailable
from timing import Timing
from world import World


@dataclass
class Score:
    exact: int = 0
    seconds: float = 0

    def add(self, recover: Pipeline, tree: Path, commit: Commit) -> None:
        self.seconds += recover.run()
        self.exact += sum(blob_id(tree / path) == blob for path, blob in commit.blobs.items())


def rebuild(world: World, commit: Commit, ours: Score, theirs: Score) -> None:
    tree, their_tree = world.home / "ours", world.home / "theirs"
    recover = world.daybook(
        "recover", "--source-root", commit.root, "--cutoff", commit.cutoff, "--target", tree
    )
    extract = world.tool(
        "claude-file-recovery", "extract-files", "--before", commit.cutoff, "--output", their_tree
    )
    # Either may find nothing to rebuild, or stop part of the way. What it wrote is still scored.
    ours.add(replace(recover, statuses=(0, 2, 10)), tree, commit)
    theirs.add(replace(extract, statuses=(0, 1)), their_tree / commit.root.lstrip("/"), commit)


def claude_file_recovery(bench: HistoryBench) -> None:
    """For each commit, both start from a HOME that holds its session and no other."""
    history = bench.options.history
    if history is None or not (history / "commits.jsonl").is_file():
        raise Unavailable("the history has no commits.jsonl")
    commits = read_commits(history / "commits.jsonl")
    files = sum(len(commit.blobs) for commit in commits)
    if files == 0:
        raise Unavailable("commits.jsonl lists no files")
    if not (bench.options.programs / "replay").is_file():
        raise Unavailable("replay is not built")
    transcripts = {path.stem: path for path in bench.history.transcripts()}
    ours, theirs = Score(), Score()
    for commit in commits:
        if commit.session not in transcripts:
            raise Failure(f"commits.jsonl names {commit.session}, which the history lacks")
        source = transcripts[commit.session]
        with bench.world("commit") as world:
            (world.projects / source.parent.name).mkdir()
            shutil.copy2(source, world.projects / source.parent.name)
            rebuild(world, commit, ours, theirs)
    bench.report.counts(f"byte-exact, of {files} files", ours.exact, theirs.exact, files)
    bench.report.ratio("time for all commits", Timing(ours.seconds, 1), Timing(theirs.seconds, 1))
