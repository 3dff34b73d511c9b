"""Each fuzz target, with the inputs that a run starts from."""

import random

from loader_target import loader, loader_seeds
from support import noise
from text_targets import arrow, cleaner, patterns, scanner


def text_seeds():
    rng = random.Random(0)
    texts = [text.encode("utf-8", "ignore") for text in noise(0, 300)]
    return [rng.randbytes(15) + b"\xfe".join(rng.sample(texts, 3)) for _ in range(60)]


def pattern_seeds():
    rng = random.Random(0)
    return [rng.randbytes(60) for _ in range(1000)]


def cleaner_seeds():
    return pattern_seeds()[:100]


def arrow_seeds():
    return [seed[8:] for seed in text_seeds()]


TARGETS = {
    "scanner": (scanner, text_seeds),
    "cleaner": (cleaner, cleaner_seeds),
    "patterns": (patterns, pattern_seeds),
    "arrow": (arrow, arrow_seeds),
    "loader": (loader, loader_seeds),
}
