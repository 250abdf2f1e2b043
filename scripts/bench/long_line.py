"""One very long line in each common shape of row, under a memory cap."""

from __future__ import annotations

import os
from random import Random
from typing import Any, Callable, Union

from context import Bench
from rollout import Rollout, patch_to_add
from stress import WORD, compare
from text_generator import TextGenerator
from transcript import Transcript
from usage import Usage, measure, memory_limit

MIB = 1 << 20
PATH = "/home/dev/shop/cart.go"
Log = Union[Transcript, Rollout]
Shape = Callable[[Any, str], None]


def image(transcript: Transcript, text: str) -> None:
    source = {"type": "base64", "media_type": "image/png", "data": transcript.noise(len(text))}
    transcript.prompt([{"type": "image", "source": source}])


def patch_in_shell(rollout: Rollout, text: str) -> None:
    rollout.shell(f"apply_patch <<'EOF'\n{patch_to_add(PATH, text)}EOF\n", "")


CLAUDE_SHAPES: dict[str, Shape] = {
    "prompt": Transcript.prompt,
    "reply": Transcript.say,
    "reasoning": Transcript.think,
    "image": image,
    "shell output": lambda transcript, text: transcript.shell("make", text),
    "file read": lambda transcript, text: transcript.read(PATH, text),
    "file written": lambda transcript, text: transcript.write(PATH, text),
    "file edited": lambda transcript, text: transcript.edit(PATH, text, text[:200], "package cart"),
    "progress": lambda transcript, text: transcript.progress(type="bash_progress", fullOutput=text),
}
CODEX_SHAPES: dict[str, Shape] = {
    "Codex patch": lambda rollout, text: rollout.patch(PATH, text),
    "Codex shell patch": patch_in_shell,
    "Codex command": lambda rollout, text: rollout.shell(f"cat >a <<'EOF'\n{text}\nEOF", ""),
    "Codex output": lambda rollout, text: rollout.shell("make", text),
}
SHAPES = {**CLAUDE_SHAPES, **CODEX_SHAPES}


def with_line(name: str, sample: str, length: int) -> Log:
    """Escapes and repeated fields make a row longer than its text. A sample gives the ratio."""

    def build(text: str) -> Log:
        transcript: Log = Rollout(Random(0)) if name in CODEX_SHAPES else Transcript(Random(0))
        transcript.prompt(f"Look at this {WORD}.")
        SHAPES[name](transcript, text)
        transcript.say("That was long.")
        return transcript

    characters = length * len(sample) // max(map(len, build(sample).rows))
    return build((sample * (characters // len(sample) + 1))[:characters])


def through_programs(bench: Bench, transcript: Log) -> dict[str, Usage]:
    cap = bench.options.cap
    with bench.world("line") as world:
        source = transcript.save(world.home if isinstance(transcript, Rollout) else world.projects)
        os.sync()
        events = (
            world.daybook("extract", source)
            | world.daybook("redact")
            | world.daybook("render", "--verbose")
        )
        return {
            "store add": measure(world.daybook("store", "add"), cap),
            "search": measure(world.daybook("search", WORD), cap),
            "extract,redact,render": measure(events, cap),
        }


def total(usages: dict[str, Usage]) -> Usage:
    return Usage(sum(usage.seconds for usage in usages.values()), [])


def long_line(bench: Bench) -> None:
    length = bench.options.line * MIB
    bench.report.heading(
        f"A line of {bench.options.line} MiB against a tenth, capped at {bench.options.cap} MB"
    )
    generator = TextGenerator(bench.options.seed)
    # Longer than zstd's window, so that repeating it compresses no better.
    sample = "\n".join(generator.code(100) for _ in range(800))
    for name in SHAPES:
        with bench.report.section(name):
            large, small = with_line(name, sample, length), with_line(name, sample, length // 10)
            usages, tenth = through_programs(bench, large), through_programs(bench, small)
            compare(bench, name, total(usages), total(tenth), large.size / small.size)
            allowed = memory_limit(max(map(len, large.rows)))
            for programs, usage in usages.items():
                for program, peak in zip(programs.split(","), usage.peaks):
                    bench.report.share(f"  peak of {program} / allowed", peak, allowed, 100)
