"""daybook beside other tools of its kind, where they are installed."""

from __future__ import annotations

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import offline
import ranking
from history import Query
from peer_recovery import claude_file_recovery
from process import Failure, Pipeline
from timing import Case, interleave
from trial import Trial
from usage import measure
from world import bytes_under


def race(trial: Trial, label: str, ours: Case | Pipeline, theirs: Case | Pipeline) -> None:
    our_time, their_time = interleave(trial.options, ours, theirs)
    trial.report.ratio(label, our_time, their_time)


def first_index(trial: Trial, index: Pipeline, folder: Path) -> None:
    """Compares the time, memory and disk of a first run, and leaves both tools' indexes built."""
    world = trial.history

    def drop_index() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        os.sync()

    cases = Case(world.daybook("import"), world.drop_library), Case(index, drop_index)
    race(trial, "first import / its index", *cases)
    peaks = []
    for case in cases:
        case.prepare()
        peaks += measure(case.pipeline).peaks
    if not bytes_under(folder):
        raise Failure(f"it left nothing in ~/{folder.relative_to(world.home)}")
    trial.report.share("  peak memory", peaks[0], peaks[1])
    trial.report.share("  disk", bytes_under(world.library, world.cache), bytes_under(folder))


def fast_resume(trial: Trial) -> None:
    world = trial.history
    first_index(
        trial, world.tool("fr", "--list", "--limit", "1"), world.home / ".cache/fast-resume"
    )
    for word in trial.words:
        ours, theirs = (
            world.daybook("search", "--in", "talk", word),
            world.tool("fr", "--list", "--limit", "20", word),
        )
        race(trial, f"search --in talk {word}", ours, theirs)

    def top_five(query: Query) -> list[str]:
        found = world.tool("fr", "--json", "--limit", "5", "--", query.text).output()
        try:
            return [session["id"] for session in json.loads(found)["sessions"]]
        except (ValueError, KeyError, TypeError) as why:
            raise Failure(f"this version's JSON is not understood ({why})") from why

    results = (
        [ranking.top_five(trial, query) for query in trial.queries],
        [top_five(query) for query in trial.queries],
    )
    for name, cutoff, _ in ranking.CUTOFFS if trial.queries else ():
        right, its_right = (
            sum(ranking.answered(trial.queries, found, cutoff)) for found in results
        )
        trial.report.counts(f"right session {name}", right, its_right, len(trial.queries))


def agentsview(trial: Trial) -> None:
    world = trial.history
    sync = replace(
        world.tool("agentsview", "sync"),
        environment={**world.environment, "AGENTSVIEW_NO_DAEMON": "1"},
    )
    first_index(trial, sync, world.home / ".agentsview")
    race(trial, "import, nothing new / its sync", world.daybook("import"), sync)


PEERS = {
    "fast-resume": fast_resume,
    "agentsview": agentsview,
    "claude-file-recovery": claude_file_recovery,
}


def installed() -> list[str]:
    return [name for name in PEERS if shutil.which(name)]


def compare(trial: Trial) -> None:
    for name in installed():
        trial.report.heading(f"Beside {name}")
        with trial.report.section(name):
            PEERS[name](trial)


def peers(trial: Trial) -> None:
    if missing := [name for name in PEERS if name not in installed()]:
        trial.report.note(f"Not on PATH, and so left out: {', '.join(missing)}.")
    if installed():
        offline.run(compare, trial)
