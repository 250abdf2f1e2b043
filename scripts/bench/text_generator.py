"""Seeded text in which a few words are everywhere and most are rare."""

from __future__ import annotations

from itertools import accumulate
from random import Random

COMMONEST = """the to a is and in of that for it this with not be on test file now should when
error return if function check change session value string token key before update""".split()
ONSETS = "b c ch d f g h l m n p pr r s sh st t tr v w".split()
RIMES = "a e i o u ar en er ic il in ion ol or ent est".split()
STATEMENTS = [
    "\t{0}, err := {1}.{2}(ctx, {3})",
    "\tif {0} != nil {{\n\t\treturn {1}\n\t}}",
    '\t\tt.Errorf("{0} {1}: %v", {2})',
    "// {0} {1} {2} {3} {4} {5}",
    "}}\n\nfunc {0}_{1}({2} string) error {{",
    "\t{0}.{1} = {2}",
]


def zipf_weights(count: int) -> list[float]:
    return list(accumulate(1 / rank**1.15 for rank in range(2, count + 2)))


class TextGenerator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        invented = (self._invent_word() for _ in range(30_000))
        self.vocabulary = list(dict.fromkeys([*COMMONEST, *invented]))
        self._word_weights = zipf_weights(len(self.vocabulary))
        self._statements = [
            self.random.choice(STATEMENTS).format(*self.words(6)) for _ in range(20_000)
        ]
        self._statement_weights = zipf_weights(len(self._statements))

    def _invent_word(self) -> str:
        choose = self.random.choice
        return "".join(choose(ONSETS) + choose(RIMES) for _ in range(choose([1, 2, 2, 3])))

    def around(self, mean: int) -> int:
        """A size with this mean and a long tail."""
        return 1 + int(mean * self.random.lognormvariate(-0.32, 0.8))

    def words(self, count: int) -> list[str]:
        return self.random.choices(self.vocabulary, cum_weights=self._word_weights, k=count)

    def talk(self, mean_words: int, topic: list[str]) -> str:
        words = self.words(self.around(mean_words))
        words += self.random.choices(topic, k=len(words) // 25)
        self.random.shuffle(words)
        return " ".join(words).capitalize() + "."

    def code(self, mean_statements: int) -> str:
        count = self.around(mean_statements)
        return "\n".join(
            self.random.choices(self._statements, cum_weights=self._statement_weights, k=count)
        )
