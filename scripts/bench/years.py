"""The sections on costs that could follow the whole history, and should follow only the turn."""

from __future__ import annotations

import json
import os
from itertools import islice
from pathlib import Path
from random import Random

import copies
from context import Bench
from generate import Session
from report import MB, Target, size
from rollout import Rollout
from text_generator import TextGenerator
from timing import Case, interleave
from transcript import encode, new_uuid
from world import World, blocks_under

TURNS_PER_SESSION = 100
IMAGE_BYTES = 200_000
IMAGES_PER_COMPACTION = 2
FORKS = 9


def add_turn(session: Session, path: Path) -> None:
    """Appends a question, a command and an answer to the file."""
    session.transcript.rows.clear()
    session.prompt()
    session.shell()
    session.say()
    with path.open("ab") as file:
        file.writelines(session.transcript.rows)


def kept(world: World) -> int:
    world.daybook("import").run()
    return blocks_under(world.library, world.cache)


def turn(bench: Bench) -> None:
    total = bench.options.long * MB
    bench.report.heading(f"One turn added to a transcript of {size(total)}")
    session = Session(TextGenerator(bench.options.seed))
    transcript = session.fill(min(5 * MB, total))
    rows = b"".join(transcript.rows)
    template = copies.make_template(rows, [transcript.id])
    with bench.world("growing") as growing, bench.world("whole") as whole:
        for world in (whole, growing):
            path = transcript.save(world.projects)
            tables = islice(copies.shuffle_tables(bench.options.seed), total // len(rows))
            with path.open("wb") as file:
                file.writelines(template.translate(table) for table in tables)
                # The new turns continue the original's rows, so those come last.
                file.write(rows)
            world.backdate_sources()
        growing.import_all()
        later, first = interleave(
            bench.options,
            Case(growing.daybook("import"), lambda: add_turn(session, path)),
            Case(whole.daybook("import"), whole.delete_library),
        )
        bench.report.ratio("import / its first import", later, first, 0.2)


def turns(bench: Bench) -> None:
    count = max(1, bench.options.turns // TURNS_PER_SESSION)
    bench.report.heading(f"A library of {count * TURNS_PER_SESSION:,} turns, against one session's")
    generator = TextGenerator(bench.options.seed)

    def grow(world: World, sessions: list[Session]) -> Case:
        paths = [session.transcript.save(world.projects) for session in sessions]
        for _ in range(TURNS_PER_SESSION):
            for session, path in zip(sessions, paths):
                add_turn(session, path)
            world.daybook("import").run()
        os.sync()
        # This is the command that a hook starts.
        add = world.command(world.programs / "store", "add", "--quiet", paths[0])
        return Case(add, lambda: add_turn(sessions[0], paths[0]))

    with bench.world("years") as large, bench.world("days") as small:
        ours, theirs = interleave(
            bench.options,
            grow(large, [Session(generator) for _ in range(count)]),
            grow(small, [Session(generator)]),
        )
        bench.report.ratio("a hook's import", ours, theirs, 3)


def images(bench: Bench) -> None:
    random = Random(bench.options.seed)
    rollout = Rollout(random)
    screenshots: list[bytes] = []
    while rollout.size < bench.options.long * MB:
        for _ in range(IMAGES_PER_COMPACTION):
            screenshots.append(random.randbytes(IMAGE_BYTES))
            rollout.show(screenshots[-1])
        rollout.compact(screenshots)
    bench.report.heading(f"A Codex thread of {size(rollout.size)} that repeats its screenshots")
    with bench.world("images") as world:
        rollout.save(world.home)
        ours, theirs = kept(world), sum(map(len, screenshots))
        bench.report.row("disk / images", size(ours), size(theirs), ours / theirs, "x", Target(1.5))


def branched(line: bytes, session_id: str) -> bytes:
    """The row as Claude Code's /branch copies it."""
    row = json.loads(line)
    if "uuid" in row:
        row["forkedFrom"] = {"sessionId": row["sessionId"], "messageUuid": row["uuid"]}
        row["sessionId"] = session_id
    return encode(row)


def forks(bench: Bench) -> None:
    session = Session(TextGenerator(bench.options.seed))
    transcript = session.fill(min(10, bench.options.long) * MB)
    bench.report.heading(f"{FORKS} forks of a session of {size(transcript.size)}")
    rows = list(transcript.rows)
    with bench.world("forks") as world:
        original = transcript.save(world.projects)
        one = kept(world)
        for _ in range(FORKS):
            name = new_uuid(session.random)
            path = original.with_stem(name)
            path.write_bytes(b"".join(branched(row, name) for row in rows))
            transcript.id = name
            add_turn(session, path)
        ten = kept(world)
        bench.report.row("disk / without them", size(ten), size(one), ten / one, "x", Target(2.5))
