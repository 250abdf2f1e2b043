"""A large OpenCode store in which one session changes, against one plain scan of its rows."""

from __future__ import annotations

import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from context import Bench
from process import Failure
from report import MB, size
from text_generator import TextGenerator
from timing import Case, interleave
from usage import measure, memory_limit
from world import bytes_under

MESSAGES_PER_SESSION = 200
STARTED = 1_772_359_200_000
TABLES = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session_v2 (id text PRIMARY KEY, parent_id text, directory text, title text,
        time_created integer, time_updated integer);
    CREATE TABLE session_message (id text PRIMARY KEY, session_id text, type text, seq integer,
        time_created integer, time_updated integer, data text);
    CREATE UNIQUE INDEX by_session ON session_message (session_id, seq);
"""
SCAN = """
import sqlite3, sys
sqlite3.connect(sys.argv[1]).execute("SELECT max(time_updated) FROM session_message").fetchall()
"""


def add_message(store: sqlite3.Connection, session: int, seq: int, kind: str, data: str) -> None:
    moment = STARTED + 1000 * (session * MESSAGES_PER_SESSION + seq)
    row = (f"msg_{session}_{seq}", f"ses_{session}", kind, seq, moment, moment, data)
    store.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def reply(generator: TextGenerator) -> str:
    state = {
        "status": "completed",
        "input": {"command": "git diff"},
        "content": [{"type": "text", "text": generator.code(60)}],
        "metadata": {"exit": 0},
    }
    call = {"type": "tool", "id": "call", "name": "shell", "state": state}
    return json.dumps({"content": [{"type": "text", "text": generator.talk(40, ["cart"])}, call]})


def generate(path: Path, length: int, generator: TextGenerator) -> int:
    """Returns the number of sessions. Every byte is a session's, which is the costly case."""
    replies = [reply(generator) for _ in range(1999)]
    prompt = json.dumps({"text": "Fix the cart."})
    sessions = 0
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.executescript(TABLES)
        while path.stat().st_size < length:
            store.execute("BEGIN")
            row = (f"ses_{sessions}", "/home/dev/shop", f"Task {sessions}", STARTED, STARTED)
            store.execute("INSERT INTO session_v2 VALUES (?, NULL, ?, ?, ?, ?)", row)
            for seq in range(MESSAGES_PER_SESSION):
                if seq % 20:
                    data = replies[(sessions * MESSAGES_PER_SESSION + seq) % len(replies)]
                    add_message(store, sessions, seq, "assistant", data)
                else:
                    add_message(store, sessions, seq, "user", prompt)
            store.execute("COMMIT")
            sessions += 1
    return sessions


def database(bench: Bench) -> None:
    with bench.world("database") as world:
        path = world.home / ".local/share/opencode/opencode.db"
        path.parent.mkdir(parents=True)
        sessions = generate(path, bench.options.database * MB, TextGenerator(bench.options.seed))
        bench.report.heading(
            f"An OpenCode store of {size(path.stat().st_size)}, {sessions:,} sessions"
        )
        os.utime(path, (time.time() - 86_400,) * 2)
        if world.import_all() != sessions:
            raise Failure("the import missed some of the store's sessions")
        refresh = world.daybook("import", "--quiet")
        scan = world.command(sys.executable, "-c", SCAN, path)
        timings = interleave(bench.options, refresh, scan)
        bench.report.ratio("nothing changed / a scan of the rows", timings[0], timings[1])

        before = bytes_under(world.library)
        with closing(sqlite3.connect(path, isolation_level=None)) as store:
            turns: list[str] = []

            def add_turn() -> None:
                turns.append(f"addition{len(turns)}")
                data = json.dumps({"text": f"One more thing: {turns[-1]}."})
                add_message(store, 0, MESSAGES_PER_SESSION + len(turns), "user", data)

            timings = interleave(bench.options, Case(refresh, add_turn), scan)
            add_turn()
            peak = max(measure(refresh, bench.options.cap).peaks)
        if turns[-1] not in world.daybook("search", "--json", turns[-1]).output():
            raise Failure("the last turn was not imported")
        bench.report.ratio("one session changed / a scan of the rows", timings[0], timings[1], 3)
        bench.report.share("peak memory / allowed", peak, memory_limit(0), 100)
        added = (bytes_under(world.library) - before) / len(turns)
        bench.report.note(f"A turn added {size(added)} to the library.")
