"""Fitting users' names into figures."""

import re
from collections.abc import Iterable

WORD_BREAKS = re.compile(r"(?<=[ _/-])|(?<=[a-z])(?=[A-Z][a-z])")
MOST_LINES = 3


def wrapped(label: object, width: int = 34) -> str:
    """Break a long name into at most three lines, dropping its middle if it must."""
    return told_apart([label], width)[0]


def told_apart(labels: Iterable[object], width: int) -> list[str]:
    """Wrap names that stand together. Where a middle must go, the words that set a name apart stay."""
    names = [_words(label, width) for label in labels]
    texts = []
    for words in names:
        lines = _lines(words, width)
        if len(lines) > MOST_LINES:
            telling = max((_shared(words, other) for other in names if other != words), default=0)
            lines = _shortened(words, lines, telling, width)
        texts.append("\n".join(map(str.strip, lines)))
    # Names can differ in more places than three lines hold.
    clashing = {text for text in texts if len({tuple(w) for w, t in zip(names, texts, strict=True) if t == text}) > 1}
    return [f"{text} ({at})" if text in clashing else text for at, text in enumerate(texts, 1)]


def _words(label: object, width: int) -> list[str]:
    text = "".join(char if char.isprintable() else " " for char in str(label))
    return [word[at : at + width + 1] for word in WORD_BREAKS.split(text) for at in range(0, len(word), width + 1)]


def _lines(words: list[str], width: int) -> list[str]:
    lines = [""]
    for word in words:
        if len((lines[-1] + word).rstrip()) > width and lines[-1]:
            lines.append("")
        lines[-1] += word
    return lines


def _shared(words: list[str], other: list[str]) -> int:
    """Count the words with which both begin."""
    return next((at for at, pair in enumerate(zip(words, other, strict=False)) if pair[0] != pair[1]), 0)


def _shortened(words: list[str], lines: list[str], telling: int, width: int) -> list[str]:
    """Keep the first line and the last. The one between shows the `telling` word, if they do not."""
    start = len("".join(words[:telling]))
    if len(lines[0] + lines[1]) <= start < len("".join(lines[:-1])):
        middle = _lines(words[telling:], width)[0]
        return [f"{lines[0].strip()}…", f"{middle.strip()}…", lines[-1]]
    return [lines[0], f"{lines[1]}…", lines[-1]]
