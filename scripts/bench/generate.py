"""Generates sessions with the same mix of row types as a real history."""

from __future__ import annotations

from text_generator import TextGenerator
from transcript import Transcript

MEAN_SESSION_BYTES = 1_250_000
PROJECTS = 19


class Session:
    """A generated session about one topic and a few files."""

    def __init__(self, generator: TextGenerator) -> None:
        self.generator = generator
        self.random = generator.random
        self.transcript = Transcript(
            self.random, f"/home/dev/project{self.random.randrange(PROJECTS)}"
        )
        # The pool of topic words is small, so that sessions overlap and ranking is not trivial.
        self.topic = self.random.sample(generator.vocabulary[300:700], 8)
        self.files: dict[str, str] = {}
        self.prompt()

    def fill(self, size: int) -> Transcript:
        steps = {
            self.prompt: 2,
            self.say: 11,
            self.think: 10,
            self.read: 5,
            self.edit: 5,
            self.shell: 8,
            self.subagent_progress: 6,
            self.shell_progress: 30,
        }
        while self.transcript.size < size:
            self.random.choices(list(steps), list(steps.values()))[0]()
        return self.transcript

    def query(self) -> str:
        """A vague query: one to three topic words, and five random words."""
        return " ".join(
            self.random.sample(self.topic, self.random.randint(1, 3)) + self.generator.words(5)
        )

    def prompt(self) -> None:
        self.transcript.prompt(self.generator.talk(90, self.topic))

    def say(self) -> None:
        self.transcript.say(self.generator.talk(45, self.topic))

    def think(self) -> None:
        self.transcript.think(self.generator.talk(120, self.topic))

    def read(self) -> None:
        path = self._random_file()
        self.transcript.read(path, self.files[path][:7000])

    def edit(self) -> None:
        path = self._random_file()
        original = self.files[path]
        start = self.random.randrange(len(original))
        old, new = original[start : start + 600], self.generator.code(25)
        self.transcript.edit(path, original, old, new)
        self.files[path] = original.replace(old, new, 1)

    def shell(self) -> None:
        self.transcript.shell(
            f"go test ./{self.random.choice(self.topic)}", self.generator.code(45)
        )

    def subagent_progress(self) -> None:
        block = {"type": "tool_result", "content": self.files[self._random_file()][:10_000]}
        message = {"type": "user", "message": {"role": "user", "content": [block]}}
        self.transcript.progress(type="agent_progress", message=message)

    def shell_progress(self) -> None:
        self.transcript.progress(type="bash_progress", output="", fullOutput=self.generator.code(6))

    def _random_file(self) -> str:
        path = f"{self.transcript.cwd}/{self.random.choice(self.topic[:4])}.go"
        if path not in self.files:
            self.files[path] = self.generator.code(650)
        return path


def small_session(generator: TextGenerator) -> Transcript:
    """A question, one command and an answer."""
    session = Session(generator)
    session.shell()
    session.say()
    return session.transcript
