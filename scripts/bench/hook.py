"""The time that the hook adds to a prompt."""

from __future__ import annotations

import os
from dataclasses import replace
from random import Random

from context import Bench
from process import Failure, Unavailable
from timing import Case, interleave
from transcript import encode, new_uuid
from world import World

LEDGER = "agent-sessions.md"
LEDGER_LINES = 1000
PROMPT = "Find out error the cart forgets its items after a login, and add a test for it"


def session_id(number: int) -> str:
    return new_uuid(Random(number))


def ledger_line(folder: str, number: int) -> str:
    return (
        f"- **2026-03-01 10:00** · **claude** · `{folder}` (`main`)"
        f" — Sort the orders of customer {number} by date — latest: Commit that"
        f" — resume: `cd {folder} && claude --resume {session_id(number)}`\n"
    )


def prompt_in(world: World, number: int) -> Case:
    """A prompt in the session on ledger line `number`. The ledger is reset before each run."""
    program = world.programs / "hook-log"
    if not program.is_file():
        raise Unavailable("hook-log is not built")
    checkout = world.home / "shop"
    (checkout / ".git").mkdir(parents=True, exist_ok=True)
    (checkout / ".git/HEAD").write_text("ref: refs/heads/main\n")
    payload = world.home / f"payload-{number}.json"
    fields = {
        "session_id": session_id(number),
        "transcript_path": str(world.projects / "shop" / f"{session_id(number)}.jsonl"),
        "cwd": str(checkout),
        "permission_mode": "default",
        "hook_event_name": "UserPromptSubmit",
        "prompt": PROMPT,
    }
    payload.write_bytes(encode(fields))
    ledger = "".join(ledger_line(str(checkout), line) for line in range(LEDGER_LINES)).encode()

    def reset_ledger() -> None:
        with (world.home / LEDGER).open("wb") as file:
            file.write(ledger)
            file.flush()
            os.fsync(file.fileno())

    case = Case(replace(world.command(program, "claude"), stdin=payload), reset_ledger)
    # The hook exits 0 whatever happens, so only the ledger shows that it worked.
    case.sample()
    lines = (world.home / LEDGER).read_bytes().splitlines()
    if len(lines) != max(LEDGER_LINES, number + 1) or PROMPT.encode() not in lines[number]:
        raise Failure("hook-log did not put the prompt in its session's line of the ledger")
    return case


def later_prompt(world: World) -> Case:
    return prompt_in(world, LEDGER_LINES - 1)


def hook(bench: Bench) -> None:
    bench.report.heading(f"hook-log, with a ledger of {LEDGER_LINES:,} lines")
    with bench.world("hook") as world:
        for label, line in (
            ("first prompt", LEDGER_LINES),
            ("later prompt", LEDGER_LINES - 1),
            ("  in an old session", 0),
        ):
            prompt = prompt_in(world, line)
            cat = replace(prompt, pipeline=replace(world.tool("cat"), stdin=prompt.pipeline.stdin))
            ours, theirs = interleave(bench.options, prompt, cat)
            bench.report.ratio(f"{label} / cat", ours, theirs, 4)
