"""A temporary HOME, and commands that run in it with a cleared environment."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from options import DRIVER, Options
from process import Failure, Pipeline, find_tool


def files_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def bytes_under(*folders: Path) -> int:
    return sum(path.stat().st_size for folder in folders for path in files_under(folder))


def blocks_under(*folders: Path) -> int:
    """What the folders take on disk, in bytes, as du(1) counts it."""
    return sum(path.stat().st_blocks * 512 for folder in folders for path in folder.rglob("*"))


def lines_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


class World:
    def __init__(self, home: Path, options: Options) -> None:
        self.home = home
        self.programs = options.programs
        self.projects = home / ".claude/projects"
        self.library = home / ".daybook/library"
        self.cache = home / ".daybook/cache"
        self.lock = home / ".daybook/state/store.lock"
        self.projects.mkdir(parents=True)
        self.environment = {
            "HOME": str(home),
            "PATH": os.pathsep.join([os.path.dirname(find_tool("bash")), os.defpath]),
            "TMPDIR": str(home.parent),
            "DAYBOOK_EXEC_PATH": str(options.programs),
            # Makes sure that no benchmark starts a model.
            "DAYBOOK_CLAUDE": find_tool("false"),
        }

    def __enter__(self) -> World:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.home)

    def command(self, *words: str | Path) -> Pipeline:
        return Pipeline([[str(word) for word in words]], self.environment)

    def daybook(self, *words: str | Path) -> Pipeline:
        return self.command(DRIVER, *words)

    def tool(self, name: str, *words: str | Path) -> Pipeline:
        return self.command(find_tool(name), *words)

    def transcripts(self) -> list[Path]:
        return [path for path in files_under(self.projects) if path.suffix == ".jsonl"]

    def backdate_sources(self) -> None:
        """Makes the sources a day old and puts them on disk, as a real history is."""
        yesterday = time.time() - 86_400
        for path in files_under(self.projects):
            os.utime(path, (yesterday, yesterday))
        os.sync()

    def delete_library(self) -> None:
        """Also syncs the disk, so that the next import does not flush other writers' pages."""
        if self.library.parent.exists():
            shutil.rmtree(self.library.parent)
        os.sync()

    def import_all(self) -> int:
        """Returns how many sessions the library then lists."""
        self.daybook("import").run()
        sessions = self.daybook("store", "list").output().count("\n")
        if sessions == 0:
            raise Failure("the import found no sessions")
        return sessions
