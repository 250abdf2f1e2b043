"""Copies of transcripts with new ids and different text, at the speed of bytes.translate.

A stencil is a transcript in which what may change is replaced by control bytes, which JSON never
holds. Each copy fills those with its own shuffle: of twelve letters in text, and of digits in ids.
So a copy has its original's size and compresses as well, yet shares few words with it.
"""

from __future__ import annotations

import re
from itertools import islice
from random import Random
from typing import Iterator, Sequence

from world import World, files_under

# No letter that a JSON escape uses. Letters trade places with others about as frequent.
GROUPS = (b"ioshlm", b"gpwykv", b"0123456789")
SYMBOLS = b"".join(GROUPS)
HOLES = bytes([*range(1, 9), *range(14, 28)])
PUNCH_TEXT = bytes.maketrans(SYMBOLS[:12], HOLES[:12])
PUNCH_ID = bytes.maketrans(SYMBOLS, HOLES)

# Adapters and redaction look for these, and should have as much to do in a copy.
MEANINGFUL = ("system-reminder", "key", "token", "secret", "password", "auth", "http")

STRING = rb'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
TEXT_KEYS = (
    rb"text|content|thinking|signature|summary|prompt|command|stdout|stderr|output|fullOutput"
    rb"|originalFile|oldString|newString|old_string|new_string"
)
UUID = rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Text that opens with < or [ is the harness's, and is known by how it opens.
FIELD = re.compile(
    rb'"(?:(?:%b)": ?(?!"[<\[])(?P<text>%b)|lines": ?\[(?P<lines>(?:%b,? ?)*)'
    rb'|(?:msg_|toolu_|req_|agentId": ?")(?P<token>\w+)|(?P<uuid>%b))'
    % (TEXT_KEYS, STRING, STRING, UUID)
)
ID_IN_PATH = re.compile(rb"%b|(?<=agent-)[0-9a-f]+" % UUID)


def stencil(rows: bytes, kept: Sequence[str]) -> bytes:
    """`kept` words and ids stay as they are in every copy."""

    def punch(match: re.Match[bytes]) -> bytes:
        kind = match.lastgroup or ""
        opening = match.string[match.start() : match.start(kind)]
        return opening + match[kind].translate(
            PUNCH_TEXT if kind in ("text", "lines") else PUNCH_ID
        )

    punched = FIELD.sub(punch, rows)
    for word in (*kept, *MEANINGFUL):
        for spelling in (word.encode(), word.capitalize().encode()):
            punched = punched.replace(spelling.translate(PUNCH_ID), spelling)
    return punched


def fillings(seed: int) -> Iterator[bytes]:
    """Endless tables for bytes.translate, in which no symbol keeps its place."""
    random = Random(seed)
    while True:
        shuffled = bytes(symbol for group in GROUPS for symbol in random.sample(group, len(group)))
        if all(new != old for new, old in zip(shuffled, SYMBOLS)):
            yield bytes.maketrans(HOLES, shuffled)


def multiply(original: World, larger: World, times: int, kept: Sequence[str], seed: int) -> None:
    """Fills `larger` with the original history and `times` - 1 copies of it."""
    tables = list(islice(fillings(seed), times - 1))
    for source in files_under(original.projects):
        name, content = bytes(source.relative_to(original.projects)), source.read_bytes()
        save(larger, name, content)
        punched_name = ID_IN_PATH.sub(lambda match: match[0].translate(PUNCH_ID), name)
        punched = stencil(content, kept) if source.suffix == ".jsonl" else None
        for number, table in enumerate(tables, 1):
            folder, slash, rest = punched_name.translate(table).partition(b"/")
            copy_name = (
                b"%b-%d/%b" % (folder, number, rest) if slash else b"%d/%b" % (number, folder)
            )
            save(larger, copy_name, content if punched is None else punched.translate(table))


def save(world: World, name: bytes, content: bytes) -> None:
    path = world.projects / name.decode(errors="surrogateescape")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
