"""Delimited text and GML, cut up by regular expressions."""

import re


def rows(text, separator):
    """Each row that has any text, as its first line's number and its cells. A stray quote is text."""
    marks = " \t" if separator == " " else separator
    padding = " " if separator == "\t" else " \t"
    after = "" if separator == " " else f"[{padding}]*"
    cell = re.compile(rf'[{padding}]*(?:"((?:[^"]|"")*+)"{after}|([^{marks}\n]*))([{marks}\n]|\Z)')
    found, cells, start = [], [], 0
    for match in cell.finditer(text):
        cells.append((match[2] if match[1] is None else match[1].replace('""', '"')).strip())
        if match[3] in ("\n", ""):
            while cells and not cells[-1]:
                cells.pop()
            found.append((text.count("\n", 0, start) + 1, cells))
            cells, start = [], match.end()
    return [(line, cells) for line, cells in found if cells]


def gml_pairs(text):
    """Each key with its value and depth, or None if the text is not valid."""
    tokens = [token for token in re.findall(r'#.*|"[^"]*"|[\[\]"]|[^\s\[\]"]+', text) if token[0] != "#"]
    pairs, depth = [], 0
    while tokens:
        key = tokens.pop(0)
        if key == "]" and depth:
            depth -= 1
            continue
        if not key[0].isalpha() or not tokens or tokens[0] in ("]", '"'):
            return None
        value = tokens.pop(0)
        pairs.append((key, "" if value == "[" else value.strip('"'), depth))
        depth += value == "["
    return None if depth else pairs
