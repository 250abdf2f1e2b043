"""Makes copies of transcripts with new ids and different text, using bytes.translate for speed.

A template is a transcript whose variable characters are replaced by placeholders. These are control
bytes, which JSON never contains. Each copy fills them with its own shuffle of twelve letters in
text, and of digits in ids. A copy has the size of its original and compresses as well, but shares
few words with it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from world import World, files_under

# Letters used in JSON escapes are left out. Each group holds letters of similar frequency.
GROUPS = (b"ioshlm", b"gpwykv", b"0123456789")
SYMBOLS = b"".join(GROUPS)
PLACEHOLDERS = bytes([*range(1, 9), *range(14, 28)])
MASK_TEXT = bytes.maketrans(SYMBOLS[:12], PLACEHOLDERS[:12])
MASK_ID = bytes.maketrans(SYMBOLS, PLACEHOLDERS)

# Adapters and redaction look for these words. Keeping them keeps the work per copy the same.
KEYWORDS = ("system-reminder", "key", "token", "secret", "password", "auth", "http")

STRING = rb'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
TEXT_KEYS = (
    rb"text|content|thinking|signature|summary|prompt|command|stdout|stderr|output|fullOutput"
    rb"|originalFile|oldString|newString|old_string|new_string"
)
UUID = rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Text that starts with < or [ is kept, since adapters recognise harness messages by their prefix.
FIELD = re.compile(
    rb'"(?:(?:%b)": ?(?!"[<\[])(?P<text>%b)|lines": ?\[(?P<lines>(?:%b,? ?)*)'
    rb'|(?:msg_|toolu_|req_|agentId": ?")(?P<token>\w+)|(?P<uuid>%b))'
    % (TEXT_KEYS, STRING, STRING, UUID)
)
ID_IN_PATH = re.compile(rb"%b|(?<=agent-)[0-9a-f]+" % UUID)


def make_template(rows: bytes, kept: Sequence[str]) -> bytes:
    """The words and ids in `kept` stay the same in every copy."""

    def mask(match: re.Match[bytes]) -> bytes:
        kind = match.lastgroup or ""
        prefix = match.string[match.start() : match.start(kind)]
        return prefix + match[kind].translate(MASK_TEXT if kind in ("text", "lines") else MASK_ID)

    template = FIELD.sub(mask, rows)
    for word in (*kept, *KEYWORDS):
        for spelling in (word.encode(), word.capitalize().encode()):
            template = template.replace(spelling.translate(MASK_ID), spelling)
    return template


def shuffle_tables(seed: int) -> Iterator[bytes]:
    """Yields tables for bytes.translate without end. No table maps a symbol to itself."""
    random = Random(seed)
    while True:
        shuffled = bytes(symbol for group in GROUPS for symbol in random.sample(group, len(group)))
        if all(new != old for new, old in zip(shuffled, SYMBOLS)):
            yield bytes.maketrans(PLACEHOLDERS, shuffled)


def multiply(original: World, larger: World, times: int, kept: Sequence[str], seed: int) -> None:
    """Fills `larger` with the original history and `times` - 1 copies of it."""
    tables = list(islice(shuffle_tables(seed), times - 1))
    for source in files_under(original.projects):
        name, content = bytes(source.relative_to(original.projects)), source.read_bytes()
        save(larger, name, content)
        name_template = ID_IN_PATH.sub(lambda match: match[0].translate(MASK_ID), name)
        template = make_template(content, kept) if source.suffix == ".jsonl" else None
        for number, table in enumerate(tables, 1):
            folder, slash, rest = name_template.translate(table).partition(b"/")
            copy_name = (
                b"%b-%d/%b" % (folder, number, rest) if slash else b"%d/%b" % (number, folder)
            )
            save(larger, copy_name, content if template is None else template.translate(table))


def save(world: World, name: bytes, content: bytes) -> None:
    path = world.projects / name.decode(errors="surrogateescape")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
