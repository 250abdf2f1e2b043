"""Writes rows in Claude Code's format."""

from __future__ import annotations

import base64
import json
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from random import Random

Fields = Mapping[str, object]
YEAR_START = 1_767_225_600


def encode(fields: Fields) -> bytes:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def new_uuid(random: Random) -> str:
    return str(uuid.UUID(int=random.getrandbits(128), version=4))


class Transcript:
    def __init__(self, random: Random, cwd: str = "/home/dev/shop") -> None:
        self.random = random
        self.cwd = cwd
        self.id = new_uuid(random)
        self.rows: list[bytes] = []
        self.size = 0
        self._parent: str | None = None
        self._clock = YEAR_START + random.randrange(90 * 86_400)

    def path(self, projects: Path) -> Path:
        return projects / self.cwd.replace("/", "-") / f"{self.id}.jsonl"

    def save(self, projects: Path) -> Path:
        path = self.path(projects)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"".join(self.rows))
        return path

    def noise(self, count: int) -> str:
        return base64.b64encode(self.random.randbytes(count)).decode()

    def prompt(self, content: object) -> None:
        self._add("user", message={"role": "user", "content": content})

    def say(self, text: str) -> None:
        self._reply({"type": "text", "text": text})

    def think(self, text: str) -> None:
        self._reply(
            {"type": "thinking", "thinking": text, "signature": self.noise(min(len(text), 2000))}
        )

    def progress(self, **data: object) -> None:
        self._add("progress", data=data, toolUseID=self._parent, parentToolUseID=self._parent)

    def shell(self, command: str, output: str) -> None:
        result = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        self._tool("Bash", {"command": command}, output, result)

    def read(self, path: str, text: str) -> None:
        lines = text.split("\n")
        numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(lines, 1))
        file = {
            "filePath": path,
            "content": text,
            "numLines": len(lines),
            "startLine": 1,
            "totalLines": len(lines),
        }
        self._tool("Read", {"file_path": path}, numbered, {"type": "text", "file": file})

    def write(self, path: str, text: str) -> None:
        result = {"type": "create", "filePath": path, "content": text, "structuredPatch": []}
        self._tool(
            "Write",
            {"file_path": path, "content": text},
            f"File created successfully at: {path}",
            result,
        )

    def edit(self, path: str, original: str, old: str, new: str) -> None:
        removed, added = old.split("\n"), new.split("\n")
        start = original.count("\n", 0, original.find(old)) + 1
        lines = [f"-{line}" for line in removed] + [f"+{line}" for line in added]
        hunk = {
            "oldStart": start,
            "oldLines": len(removed),
            "newStart": start,
            "newLines": len(added),
            "lines": lines,
        }
        result = {
            "filePath": path,
            "oldString": old,
            "newString": new,
            "originalFile": original,
            "structuredPatch": [hunk],
            "userModified": False,
            "replaceAll": False,
        }
        arguments = {"file_path": path, "old_string": old, "new_string": new}
        self._tool("Edit", arguments, f"The file {path} has been updated successfully.", result)

    def _token(self, prefix: str) -> str:
        return f"{prefix}_01{self.random.getrandbits(88):022x}"

    def _tool(self, name: str, arguments: Fields, content: str, result: Fields) -> None:
        call = self._token("toolu")
        self._reply({"type": "tool_use", "id": call, "name": name, "input": arguments})
        block = {"tool_use_id": call, "type": "tool_result", "content": content}
        message = {"role": "user", "content": [block]}
        self._add(
            "user", message=message, toolUseResult=result, sourceToolAssistantUUID=self._parent
        )

    def _reply(self, block: Fields) -> None:
        cached = self.random.randrange(9000)
        usage = {
            "input_tokens": 3,
            "cache_creation_input_tokens": cached,
            "cache_read_input_tokens": self.size // 16,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": cached},
            "output_tokens": self.random.randrange(700),
            "service_tier": "standard",
        }
        message = {
            "model": "claude-opus-4-5",
            "id": self._token("msg"),
            "type": "message",
            "role": "assistant",
            "content": [block],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": usage,
        }
        self._add("assistant", message=message, requestId=self._token("req"))

    def _add(self, kind: str, **fields: object) -> None:
        self._clock += self.random.randrange(1, 9)
        row_id = new_uuid(self.random)
        row = {
            "parentUuid": self._parent,
            "isSidechain": False,
            "userType": "external",
            "cwd": self.cwd,
            "sessionId": self.id,
            "version": "2.1.31",
            "gitBranch": "main",
            "type": kind,
            **fields,
            "uuid": row_id,
            "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(self._clock)),
        }
        self._parent = row_id
        self.rows.append(encode(row))
        self.size += len(self.rows[-1])
