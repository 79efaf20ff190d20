"""Text for a terminal."""

from collections.abc import Iterable, Mapping


def printable(label: object) -> str:
    """A label with its control characters spelled out, so that it cannot steer the terminal."""
    text = str(label)
    if text.isprintable():
        return text
    return "".join(
        ascii(letter)[1:-1] if letter < " " or "\x7f" <= letter < "\xa0" else letter for letter in text
    )


def in_columns(columns: Mapping[str, Iterable[object]], *, right: int = 0) -> str:
    """A table under its headings. The first `right` columns are aligned to the right."""
    padded = []
    for position, (heading, values) in enumerate(columns.items()):
        cells = [*map(printable, (heading, *values))]
        width, pad = max(map(len, cells)), str.rjust if position < right else str.ljust
        padded.append([pad(cell, width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))
