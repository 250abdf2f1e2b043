"""Makes up sessions whose rows come in the proportions of a real history's."""

from __future__ import annotations

from prose import Prose
from transcript import Transcript

MEAN_SESSION_BYTES = 1_250_000
PROJECTS = 19


class Session:
    """Somebody working on one topic in a few files."""

    def __init__(self, prose: Prose) -> None:
        self.prose = prose
        self.random = prose.random
        self.transcript = Transcript(
            self.random, f"/home/dev/project{self.random.randrange(PROJECTS)}"
        )
        # From so few words that sessions share some, and ranking has work to do.
        self.topic = self.random.sample(prose.vocabulary[300:700], 8)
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
            self.delegate: 6,
            self.tick: 30,
        }
        while self.transcript.size < size:
            self.random.choices(list(steps), list(steps.values()))[0]()
        return self.transcript

    def query(self) -> str:
        """What its owner half remembers: some of the topic, among words that may be anywhere."""
        return " ".join(
            self.random.sample(self.topic, self.random.randint(1, 3)) + self.prose.words(5)
        )

    def prompt(self) -> None:
        self.transcript.prompt(self.prose.talk(90, self.topic))

    def say(self) -> None:
        self.transcript.say(self.prose.talk(45, self.topic))

    def think(self) -> None:
        self.transcript.think(self.prose.talk(120, self.topic))

    def read(self) -> None:
        path = self._some_file()
        self.transcript.read(path, self.files[path][:7000])

    def edit(self) -> None:
        path = self._some_file()
        original = self.files[path]
        start = self.random.randrange(len(original))
        old, new = original[start : start + 600], self.prose.code(25)
        self.transcript.edit(path, original, old, new)
        self.files[path] = original.replace(old, new, 1)

    def shell(self) -> None:
        self.transcript.shell(f"go test ./{self.random.choice(self.topic)}", self.prose.code(45))

    def delegate(self) -> None:
        block = {"type": "tool_result", "content": self.files[self._some_file()][:10_000]}
        message = {"type": "user", "message": {"role": "user", "content": [block]}}
        self.transcript.progress(type="agent_progress", message=message)

    def tick(self) -> None:
        self.transcript.progress(type="bash_progress", output="", fullOutput=self.prose.code(6))

    def _some_file(self) -> str:
        path = f"{self.transcript.cwd}/{self.random.choice(self.topic[:4])}.go"
        if path not in self.files:
            self.files[path] = self.prose.code(650)
        return path


def small_session(prose: Prose) -> Transcript:
    """A question, one command and an answer."""
    session = Session(prose)
    session.shell()
    session.say()
    return session.transcript
