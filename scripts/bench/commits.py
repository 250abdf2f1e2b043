"""Reads commits.jsonl, the ground truth for recovery."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from process import Failure
from world import lines_of


@dataclass(frozen=True)
class Commit:
    session: str
    root: str
    cutoff: str
    # git's id for each file, by its path under the root.
    blobs: dict[str, str]


def blob_id(path: Path) -> str | None:
    if not path.is_file():
        return None
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def read_commits(path: Path) -> list[Commit]:
    try:
        rows = [json.loads(line) for line in lines_of(path) if line.strip()]
        return [
            Commit(row["session"], row["sourceRoot"], row["cutoff"], row["blobs"]) for row in rows
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(f"{path} is not as daybook-bench(7) describes ({error})") from error
