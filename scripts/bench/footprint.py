"""The sections that measure disk and memory."""

from __future__ import annotations

import json
import os
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import hook
from context import HistoryBench
from process import Failure, Pipeline
from transcript import Transcript
from usage import measure, memory_limit
from world import World, blocks_under, bytes_under, lines_of


def disk(bench: HistoryBench) -> None:
    world = bench.history
    # A search may add to the cache, so one runs before the cache is measured.
    world.daybook("search", bench.words[0]).run()
    source = bytes_under(world.projects)
    bench.report.share(
        "library and cache / source", bytes_under(world.library, world.cache), source, 18
    )
    bench.report.share("  the library alone", bytes_under(world.library), source)
    bench.report.share("  both, in disk blocks", blocks_under(world.library, world.cache), source)


def growth(bench: HistoryBench) -> None:
    world = bench.history
    before, blocks_before = bytes_under(world.library), blocks_under(world.library)
    lengths = {path: path.stat().st_size for path in world.transcripts()}
    random = Random(bench.options.seed)
    try:
        for path in lengths:
            add_prompt(path, random)
        world.daybook("import").run()
        grown, blocks_grown = (
            bytes_under(world.library) - before,
            blocks_under(world.library) - blocks_before,
        )
    finally:
        for path, length in lengths.items():
            os.truncate(path, length)
        world.backdate_sources()
        world.delete_library()
        world.import_all()
    if grown <= 0:
        raise Failure("the import kept none of the new lines")
    bench.report.share("a line more in each / library", grown, before, 2)
    bench.report.share("  in disk blocks", blocks_grown, blocks_before)


def add_prompt(path: Path, random: Random) -> None:
    transcript = Transcript(random)
    transcript.id = path.stem
    transcript.prompt("Run the tests once more, and commit if they pass.")
    with path.open("ab") as file:
        file.writelines(transcript.rows)


def busiest_folder(world: World) -> str:
    records = world.daybook("store", "list").output().split("\n")
    folders = Counter(json.loads(record)["cwd"] or "/" for record in records if record)
    return str(folders.most_common(1)[0][0])


def memory(bench: HistoryBench) -> None:
    world = bench.history
    longest = max(len(line) for path in world.transcripts() for line in lines_of(path))

    def show(pipeline: Pipeline, *stages: str) -> None:
        for stage, peak in zip(stages, measure(pipeline).peaks):
            if stage:
                bench.report.share(f"peak of {stage} / allowed", peak, memory_limit(longest), 100)

    daybook = world.daybook
    world.delete_library()
    show(daybook("store", "add"), "store add")
    show(daybook("store", "verify"), "store verify")
    show(daybook("search", bench.words[0]), "search")
    sessions = daybook("store", "list")
    events = sessions | daybook("extract")
    show(
        events | daybook("redact") | daybook("render"), "store list", "extract", "redact", "render"
    )
    if (world.programs / "summarize").is_file():
        pending = sessions | daybook("mark", "pending")
        show(pending, "", "mark")
        estimate = events | daybook("redact") | daybook("summarize", "--dry-run")
        show(estimate, "", "", "", "summarize")
    if (world.programs / "replay").is_file():
        root, target = busiest_folder(world), bench.scratch / "replayed"
        replay = events | daybook("replay", "--source-root", root, "--target", target)
        show(replace(replay, statuses=(0, 1, 10)), "", "", "replay")
        shutil.rmtree(target, ignore_errors=True)
    with bench.world("hooked") as hooked:
        prompt = hook.later_prompt(hooked)
        prompt.prepare()
        show(prompt.pipeline, "hook-log")
        show(hooked.daybook("ledger"), "ledger")
