"""Made-up sentences in several scripts, and the ways in which people copy them."""

import random

import numpy as np

from graphs.data.corpus import Corpus

ALPHABETS = {
    "latin": "abcdefghijklmnopqrstuvwxyz",
    "cyrillic": "абвгдежзиклмнопрстуфхцчшыэюя",
    "thai": "กขคงจฉชซญดตถทนบปผพฟมยรลวสหอ",
    "chinese": "".join(map(chr, range(0x4E00, 0x4F00))),
}


def sentences(per_class, script="latin", seed=0, classes=3):
    """(text, label) pairs. About one word in three tells the class, so a classifier makes many mistakes."""
    fixed, rng = random.Random(0), random.Random(seed)
    length = 2 if script == "chinese" else 6
    words = ["".join(fixed.choices(ALPHABETS[script], k=length)) for _ in range(40 * classes)]
    space = "" if script in ("chinese", "thai") else " "
    rows = []
    for label in range(classes):
        for _ in range(per_class):
            chosen = [rng.choice(words[label::classes] if rng.random() < 0.35 else words) for _ in range(8)]
            rows.append((space.join(chosen), f"c{label}"))
    return rows


def _swapped(text, rng):
    at = rng.randrange(len(text) - 1)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


KINDS = {
    "punctuation": lambda text, rng: text + rng.choice(["?", "!!", "。", " ..."]),
    "ticket": lambda text, rng: f"{text} (ticket {rng.randrange(10**5)})",
    "code": lambda text, rng: f"[{rng.getrandbits(32):08x}] 2024-03-{rng.randint(10, 28)} {text}",
    "retweet": lambda text, rng: f"RT @user_{rng.choice('abcdef')}: {text} https://example.org/{rng.random()}",
    "signature": lambda text, rng: rng.choice(["Hi, ", "Fwd: ", ""]) + text + " Sent from my phone",
    "emoji": lambda text, rng: text + rng.choice("🙏🔥👍"),
    "typo": _swapped,
    "cut short": lambda text, rng: text[: int(0.8 * len(text))] + "…",
}


def with_copies(rows, kind, copies=2):
    """The rows, followed by all their first copies, and so on."""
    rng = random.Random(0)
    return rows + [(KINDS[kind](text, rng), label) for _ in range(copies) for text, label in rows]


def corpus_of(rows, **fields):
    classes = sorted({label for _, label in rows})
    labels = np.array([classes.index(label) for _, label in rows])
    return Corpus("made-up", [text for text, _ in rows], labels, classes, **fields)
