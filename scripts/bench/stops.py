"""How many imports the hooks cause while the turns keep coming."""

from __future__ import annotations

import shlex
import shutil
import time
from dataclasses import replace

from context import Bench
from generate import Session
from process import Failure
from report import Target
from text_generator import TextGenerator
from transcript import encode
from world import World
from years import add_turn

TURNS = 50
SECONDS_PER_TURN = 0.2
GIVE_UP_SECONDS = 120


def count_imports(world: World, seed: int, stops: int) -> int:
    """The first `stops` turns end with a hook. Each is written just after its hook would fire."""
    # hook-log runs the `store` that is beside it.
    hook_log, log = shutil.copy(world.programs / "hook-log", world.home), world.home / "imports"
    store, payload = world.home / "store", world.home / "stop.json"
    real_store = shlex.quote(str(world.programs / "store"))
    store.write_text(f'#!/bin/sh\necho >>"$HOME/imports"\nexec {real_store} "$@"\n')
    store.chmod(0o700)
    session = Session(TextGenerator(seed))
    transcript = session.fill(100_000)
    path = transcript.save(world.projects)
    fields = {"hook_event_name": "Stop", "session_id": transcript.id, "transcript_path": str(path)}
    payload.write_bytes(encode(fields))
    for turn in range(TURNS):
        if turn < stops:
            replace(world.command(hook_log), stdin=payload).run()
        add_turn(session, path)
        time.sleep(SECONDS_PER_TURN)

    deadline = time.monotonic() + GIVE_UP_SECONDS
    while any((world.home / ".daybook/state/to-archive").iterdir()):
        if time.monotonic() > deadline:
            raise Failure("the hooks' requests were never served")
        time.sleep(SECONDS_PER_TURN)
    # A single hook answers for ten seconds only, which the turns outlast.
    kept = world.daybook("store", "cat", transcript.id).output()
    if stops == TURNS and kept != path.read_text():
        raise Failure("the last turn was not archived")
    return len(log.read_bytes())


def stops(bench: Bench) -> None:
    bench.report.heading(f"{TURNS} turns, one every {SECONDS_PER_TURN} s")
    for label, count, at_most in (("one Stop", 1, 4), ("a Stop at each", TURNS, 7)):
        with bench.world(f"stops-{count}") as world:
            imports = count_imports(world, bench.options.seed, count)
            bench.report.row(f"imports, {label}", "", "", imports, "", Target(at_most))
