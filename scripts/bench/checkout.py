"""Builds a git repository from a history's logs, since its true repository is not available.

Each real commit gets those of its files that recovery rebuilds to the true blob. A commit before it
gives them the text that the session found, so that the patch is the session's own.
"""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from commits import Commit, blob_id
from world import World, lines_of


@dataclass(frozen=True)
class FileChange:
    path: str
    before: str
    after: str
    # Whether the session had changed the file for an earlier commit too.
    is_revisited: bool


@dataclass(frozen=True)
class Built:
    id: str
    source: Commit
    files: list[FileChange]


def texts_found(events: Path) -> dict[str, list[tuple[str, str | None]]]:
    """For each path, the time of each change and the text before it. A new file had none."""
    found: dict[str, list[tuple[str, str | None]]] = {}
    for line in lines_of(events):
        if not line.startswith(b'{"type":"file.change"'):
            continue
        event = json.loads(line)
        change = event["data"]
        if change["op"] != "seen":
            before = "" if change.get("created") else change.get("before")
            found.setdefault(change["path"], []).append((event["timestamp"] or "", before))
    return found


def changes(
    world: World, commits: list[Commit], scratch: Path
) -> list[tuple[Commit, list[FileChange]]]:
    transcripts = {path.stem: path for path in world.transcripts()}
    events, target = scratch / "events", scratch / "recovered"
    result = []
    for session in sorted({commit.session for commit in commits}):
        world.daybook("extract", transcripts[session]).run(events)
        found, committed = texts_found(events), dict[str, str]()
        own = [commit for commit in commits if commit.session == session]
        for commit in sorted(own, key=lambda commit: commit.cutoff):
            shutil.rmtree(target, ignore_errors=True)
            flags = ["--source-root", commit.root, "--cutoff", commit.cutoff]
            replay = world.daybook("replay", "--target", target, *flags)
            replace(replay, stdin=events, statuses=range(11)).run()
            files = []
            for path, blob in commit.blobs.items():
                since, committed[path] = committed.get(path, ""), commit.cutoff
                texts = found.get(f"{commit.root}/{path}", [])
                before = next((text for time, text in texts if since < time < commit.cutoff), None)
                if before is not None and blob_id(target / path) == blob:
                    after = (target / path).read_bytes().decode()
                    if after != before:
                        files.append(FileChange(path, before, after, is_revisited=bool(since)))
            if files:
                result.append((commit, files))
    return sorted(result, key=lambda pair: pair[0].cutoff)


def build(world: World, commits: list[Commit], folder: Path) -> list[Built]:
    """The repository has no remote, and its commits have neither the true ids nor the subjects."""

    def git(*words: str, date: str = "") -> str:
        identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        command = world.tool("git", "-C", folder, *identity, *words)
        return replace(command, environment={**world.environment, **dates}).output().strip()

    def commit_texts(texts: dict[str, str], date: str) -> str:
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        git("add", "--force", "--", *texts)
        git("commit", "--quiet", "--allow-empty", "--message", "Change", date=date)
        return git("rev-parse", "HEAD")

    folder.mkdir()
    git("init", "--quiet")
    built = []
    for commit, files in changes(world, commits, folder.parent):
        commit_texts({file.path: file.before for file in files}, commit.cutoff)
        commit_id = commit_texts({file.path: file.after for file in files}, commit.cutoff)
        built.append(Built(commit_id, commit, files))
    return built
