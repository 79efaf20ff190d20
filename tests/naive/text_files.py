"""Delimited text, cut up by regular expressions."""

import re


def rows(text, separator):
    """Each row that has any text, as its first line's number and its cells. None if a quote is stray."""
    marks = " \t" if separator == " " else separator
    padding = " " if separator == "\t" else " \t"
    after = "" if separator == " " else f"[{padding}]*"
    cell = re.compile(rf'[{padding}]*(?:"((?:[^"]|"")*+)"{after}|([^{marks}\n]*))([{marks}\n]|\Z)')
    found, cells, start = [], [], 0
    for match in cell.finditer(text):
        if (match[2] or "").startswith('"'):
            return None
        cells.append((match[2] if match[1] is None else match[1].replace('""', '"')).strip())
        if match[3] in ("\n", ""):
            while cells and not cells[-1]:
                cells.pop()
            found.append((text.count("\n", 0, start) + 1, cells))
            cells, start = [], match.end()
    return [(line, cells) for line, cells in found if cells]
