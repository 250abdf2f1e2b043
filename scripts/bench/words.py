"""Chooses the words to search for, by a rule that does not depend on search speed."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from process import Failure
from world import lines_of

WORD = re.compile(r"\b[a-z]{6,12}\b")
SAID_WORDS = 20
PRINTED_WORDS = 10


def choose(transcripts: list[Path], seed: int) -> list[str]:
    """Words from the agent's replies, and then words from what tools printed."""
    random = Random(seed)
    said = session_counts(transcripts, replies)
    chosen = spread(said, SAID_WORDS, random)
    printed = session_counts(transcripts, outputs)
    for word in chosen:
        del printed[word]
    chosen += spread(printed, PRINTED_WORDS, random)
    if not chosen:
        raise Failure("the history has too few words to choose from; name some with --words")
    return chosen


def session_counts(transcripts: list[Path], texts: Callable[[Path], Iterator[str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in transcripts:
        counts.update({word for text in texts(path) for word in WORD.findall(text)})
    return counts


def spread(counts: Counter[str], number: int, random: Random) -> list[str]:
    """From the word in the most sessions down to a word in one, in equal ratios."""
    left = sorted(counts)
    random.shuffle(left)
    most, chosen = max(counts.values(), default=0), []
    for step in range(min(number, len(left))):
        wanted = most ** (1 - step / (number - 1))
        _, index = min((abs(counts[word] - wanted), index) for index, word in enumerate(left))
        chosen.append(left.pop(index))
    return chosen


def replies(path: Path) -> Iterator[str]:
    return contents(path, "assistant", "text", "text")


def outputs(path: Path) -> Iterator[str]:
    return contents(path, "user", "tool_result", "content")


def contents(path: Path, row_type: str, block_type: str, field: str) -> Iterator[str]:
    marker = json.dumps(block_type).encode()
    for line in lines_of(path):
        if marker not in line:
            continue
        try:
            row = json.loads(line)
            blocks = row["message"]["content"] if row["type"] == row_type else []
            texts = [block[field] for block in blocks if block["type"] == block_type]
        except (ValueError, KeyError, TypeError):
            continue
        yield from (text for text in texts if isinstance(text, str))
