"""Chooses the words to search for, by a rule that knows nothing of their speed."""

from __future__ import annotations

import json
import re
from collections import Counter
from pathlib import Path
from typing import Iterator

from process import Failure
from world import lines_of

WORD = re.compile(r"\b[a-z]{6,12}\b")
# Common, middling and rare.
SHARES_OF_SESSIONS = (1, 0.1, 0.01)


def choose(transcripts: list[Path]) -> list[str]:
    """The words that the agent says in nearest to each share. The alphabet breaks ties."""
    spread: Counter[str] = Counter()
    for path in transcripts:
        spread.update({word for text in replies(path) for word in WORD.findall(text)})
    chosen = []
    for share in SHARES_OF_SESSIONS:
        if not spread:
            raise Failure("the agent says too little to choose words from; name some with --words")
        _, word = min(
            (abs(count - share * len(transcripts)), word) for word, count in spread.items()
        )
        chosen.append(word)
        del spread[word]
    return chosen


def replies(path: Path) -> Iterator[str]:
    for line in lines_of(path):
        if b'"text"' not in line or b'"assistant"' not in line:
            continue
        try:
            row = json.loads(line)
            if row["type"] == "assistant":
                yield from (
                    block["text"] for block in row["message"]["content"] if block["type"] == "text"
                )
        except (ValueError, KeyError, TypeError):
            continue
