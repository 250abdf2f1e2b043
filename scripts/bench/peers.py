"""daybook beside other tools of its kind, where they are installed."""

from __future__ import annotations

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import offline
import ranking
from context import HistoryBench
from history import Query
from peer_recovery import claude_file_recovery
from process import Failure, Pipeline
from timing import Case, interleave
from usage import measure
from world import bytes_under


def compare_times(
    bench: HistoryBench, label: str, ours: Case | Pipeline, theirs: Case | Pipeline
) -> None:
    our_time, their_time = interleave(bench.options, ours, theirs)
    bench.report.ratio(label, our_time, their_time)


def first_index(bench: HistoryBench, index: Pipeline, folder: Path) -> None:
    """Compares the time, memory and disk of a first run, and leaves both tools' indexes built."""
    world = bench.history

    def drop_index() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        os.sync()

    cases = Case(world.daybook("import"), world.delete_library), Case(index, drop_index)
    compare_times(bench, "first import / its index", *cases)
    peaks = []
    for case in cases:
        case.prepare()
        peaks += measure(case.pipeline).peaks
    if not bytes_under(folder):
        raise Failure(f"the tool wrote no index in ~/{folder.relative_to(world.home)}")
    bench.report.share("  peak memory", peaks[0], peaks[1])
    bench.report.share("  disk", bytes_under(world.library, world.cache), bytes_under(folder))


def fast_resume(bench: HistoryBench) -> None:
    world = bench.history
    first_index(
        bench, world.tool("fr", "--list", "--limit", "1"), world.home / ".cache/fast-resume"
    )
    for word in bench.few_words:
        ours, theirs = (
            world.daybook("search", "--in", "talk", word),
            world.tool("fr", "--list", "--limit", "20", word),
        )
        compare_times(bench, f"search --in talk {word}", ours, theirs)

    def top_five(query: Query) -> list[str]:
        found = world.tool("fr", "--json", "--limit", "5", "--", query.text).output()
        try:
            return [session["id"] for session in json.loads(found)["sessions"]]
        except (ValueError, KeyError, TypeError) as error:
            raise Failure(f"cannot parse the JSON of this version of fr ({error})") from error

    queries = bench.queries.get("queries", [])
    results = (
        [ranking.top_five(bench, query, "--in", "talk") for query in queries],
        [top_five(query) for query in queries],
    )
    for name, cutoff in ranking.CUTOFFS if queries else ():
        right, their_right = (sum(ranking.answered(queries, found, cutoff)) for found in results)
        bench.report.counts(f"right session {name}", right, their_right, len(queries))


def agentsview(bench: HistoryBench) -> None:
    world = bench.history
    sync = replace(
        world.tool("agentsview", "sync"),
        environment={**world.environment, "AGENTSVIEW_NO_DAEMON": "1"},
    )
    first_index(bench, sync, world.home / ".agentsview")
    compare_times(bench, "import, nothing new / its sync", world.daybook("import"), sync)


PEERS = {
    "fast-resume": fast_resume,
    "agentsview": agentsview,
    "claude-file-recovery": claude_file_recovery,
}


def installed() -> list[str]:
    return [name for name in PEERS if shutil.which(name)]


def compare(bench: HistoryBench) -> None:
    for name in installed():
        bench.report.heading(f"Beside {name}")
        with bench.report.section(name):
            PEERS[name](bench)


def peers(bench: HistoryBench) -> None:
    if missing := [name for name in PEERS if name not in installed()]:
        bench.report.note(f"Not on PATH, and so left out: {', '.join(missing)}.")
    if installed():
        offline.run(compare, bench)
