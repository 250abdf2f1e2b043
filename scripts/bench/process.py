"""Starts pipelines with no shell and as little overhead as Python allows."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

DEV_NULL = Path(os.devnull)


class Failure(Exception):
    """A command failed or did not do its work, so its timing is invalid."""


class Unavailable(Exception):
    """This machine lacks something that a section needs."""


@dataclass(frozen=True)
class Pipeline:
    stages: Sequence[Sequence[str]]
    environment: Mapping[str, str]
    stdin: Path = DEV_NULL
    statuses: Sequence[int] = (0,)

    def __or__(self, other: Pipeline) -> Pipeline:
        return replace(self, stages=[*self.stages, *other.stages])

    def run(self, stdout: Path = DEV_NULL) -> float:
        """Returns the seconds from the first stage's start until all have ended."""
        source, sink = self.stdin.open("rb"), stdout.open("wb")
        with source, sink, tempfile.TemporaryFile() as errors:
            started = time.perf_counter()
            children = self._start(source.fileno(), sink.fileno(), errors.fileno())
            statuses = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
            seconds = time.perf_counter() - started
            for stage, status in zip(self.stages, statuses):
                if status not in self.statuses:
                    errors.seek(0)
                    message = errors.read(400).decode(errors="replace").strip()
                    command = shlex.join(os.path.basename(word) for word in stage)
                    raise Failure(f"{command} ended with status {status}. {message}")
        return seconds

    def output(self) -> str:
        with tempfile.NamedTemporaryFile() as file:
            self.run(Path(file.name))
            return file.read().decode(errors="replace")

    def _start(self, source: int, sink: int, errors: int) -> list[int]:
        children = []
        stdin = os.dup(source)
        for number, stage in enumerate(self.stages, 1):
            next_stdin, stdout = os.pipe() if number < len(self.stages) else (-1, os.dup(sink))
            redirections = [
                (os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate((stdin, stdout, errors))
            ]
            # Python ignores SIGPIPE, and a child would inherit that.
            child = os.posix_spawn(
                stage[0],
                list(stage),
                self.environment,
                file_actions=redirections,
                setsigdef=[signal.SIGPIPE],
            )
            children.append(child)
            os.close(stdin)
            os.close(stdout)
            stdin = next_stdin
        return children


def find_tool(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Unavailable(f"{name} is not on PATH")
    return path
