"""Writes rows in Codex's format."""

from __future__ import annotations

import base64
import json
from pathlib import Path
from random import Random

from transcript import encode, new_uuid


class Rollout:
    def __init__(self, random: Random) -> None:
        self.id = new_uuid(random)
        self.rows: list[bytes] = []
        self.size = 0
        self._add("session_meta", id=self.id, cwd="/home/dev/shop", cli_version="0.130.0")

    def save(self, home: Path) -> Path:
        path = home / f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{self.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.rows))
        return path

    def prompt(self, text: str) -> None:
        self._add("event_msg", type="user_message", message=text)

    def say(self, text: str) -> None:
        self._add("event_msg", type="agent_message", message=text)

    def show(self, image: bytes) -> None:
        self._add("response_item", **image_message(image))
        self.prompt("What is wrong with this page?")
        self.say("The button covers the price.")

    def compact(self, images: list[bytes]) -> None:
        history = [image_message(image) for image in images]
        self._add("compacted", message="", replacement_history=history)

    def patch(self, path: str, text: str) -> None:
        answer = f"Success. Updated the following files:\nA {path}\n"
        self._tool("custom_tool_call", answer, name="apply_patch", input=patch_to_add(path, text))

    def shell(self, command: str, output: str) -> None:
        arguments = json.dumps({"cmd": command})
        self._tool("function_call", output, name="exec_command", arguments=arguments)

    def _tool(self, kind: str, output: str, **call: str) -> None:
        call_id = f"call_{len(self.rows)}"
        self._add("response_item", type=kind, call_id=call_id, **call)
        self._add("response_item", type=f"{kind}_output", call_id=call_id, output=output)

    def _add(self, kind: str, **payload: object) -> None:
        row = encode({"timestamp": "2026-01-01T00:00:00.000Z", "type": kind, "payload": payload})
        self.rows.append(row)
        self.size += len(row)


def image_message(image: bytes) -> dict[str, object]:
    url = f"data:image/png;base64,{base64.b64encode(image).decode()}"
    content = [{"type": "input_image", "image_url": url}]
    return {"type": "message", "role": "user", "content": content}


def patch_to_add(path: str, text: str) -> str:
    added = text.replace("\n", "\n+")
    return f"*** Begin Patch\n*** Add File: {path}\n+{added}\n*** End Patch\n"
