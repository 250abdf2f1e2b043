"""Puts a history into a World: a copy of the one given, or a generated one."""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from generate import MEAN_SESSION_BYTES, Session
from options import Options
from process import Failure
from text_generator import TextGenerator
from world import World, files_under, lines_of

QUERY_SETS = ("recall", "pasted", "queries")


@dataclass(frozen=True)
class Query:
    text: str
    # The agent's ids of the sessions that answer it.
    sessions: list[str]
    # A text that answers it, if it is a question.
    answer: str | None = None


def install(world: World, options: Options) -> dict[str, list[Query]]:
    if options.history is None:
        return {"queries": generate(world, options)}
    copy(options.history, world)
    if not world.transcripts():
        raise Failure(f"no transcripts in {options.history}; name a folder like ~/.claude/projects")
    sets = {name: read_queries(options.history / f"{name}.jsonl") for name in QUERY_SETS}
    return {name: queries for name, queries in sets.items() if queries}


def generate(world: World, options: Options) -> list[Query]:
    generator = TextGenerator(options.seed)
    queries = []
    for _ in range(options.sessions):
        session = Session(generator)
        session.fill(generator.around(MEAN_SESSION_BYTES)).save(world.projects)
        queries.append(Query(session.query(), [session.transcript.id]))
    return queries


def copy(history: Path, world: World) -> None:
    archive = history / "projects.tar.zst"
    if archive.is_file():
        unpack = world.tool("tar", "-xf", "-", "-C", world.projects.parent)
        (world.tool("zstd", "-dc", archive) | unpack).run()
        # The archive may hold read-only files. The benchmark appends to them and deletes them.
        world.tool("chmod", "-R", "u+w", world.projects).run()
        return
    projects = history / "projects" if (history / "projects").is_dir() else history
    for source in files_under(projects):
        target = world.projects / source.relative_to(projects)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def read_queries(path: Path) -> list[Query]:
    if not path.is_file():
        return []
    try:
        rows = [json.loads(line) for line in lines_of(path) if line.strip()]
        return [Query(row["query"], row["sessions"], row.get("answer")) for row in rows]
    except (ValueError, KeyError, TypeError) as error:
        raise Failure(
            f"{path}: each line must be JSON with 'query' and 'sessions' ({error})"
        ) from error
