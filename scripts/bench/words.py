"""Chooses the words to search for, by a rule that does not depend on search speed."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from process import Failure
from world import lines_of

WORD = re.compile(r"\b[a-z]{6,12}\b")
# A common, a medium and a rare word.
SHARES_OF_SESSIONS = (1, 0.1, 0.01)


def choose(transcripts: list[Path]) -> list[str]:
    """For each share, the word that the agent uses in closest to that share of the sessions.

    Ties are broken alphabetically.
    """
    session_counts: Counter[str] = Counter()
    for path in transcripts:
        session_counts.update({word for text in replies(path) for word in WORD.findall(text)})
    chosen = []
    for share in SHARES_OF_SESSIONS:
        if not session_counts:
            raise Failure("the replies have too few words to choose from; name some with --words")
        _, word = min(
            (abs(count - share * len(transcripts)), word) for word, count in session_counts.items()
        )
        chosen.append(word)
        del session_counts[word]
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
