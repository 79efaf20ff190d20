"""GML and Pajek, parsed by igraph, and shielded from the ways in which it would lose labels or edges."""

import html
import itertools
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from estimators.errors import InputError
from estimators.graph.network import check_size
from raysim.files.contents import Contents
from raysim.files.formats.listing import Listing, Options, chosen_labels, chosen_weights

_PAJEK_SECTION = re.compile(r"^\*(\w+)", re.MULTILINE)
_PAJEK_LINKS = {"arcs", "edges", "arcslist", "edgeslist", "matrix"}


def read_gml(contents: Contents, options: Options) -> Listing:
    """igraph holds ids as floats and refuses text ones, so it is given serial numbers in their place."""
    keys = {"id", "source", "target", "label", "name", options.labels or "id"}
    pair = rf'#[^\n]*|"[^"]*"|\b({"|".join(map(re.escape, keys))})(\s+)("[^"]*"|[^\s\[\]"]+)'
    serials: dict[str, int] = {}

    def with_serial(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0] if found[0][0] == '"' else ""
        value = _unescaped(found[3].strip('"'))
        return f"{found[1]}{found[2]}{serials.setdefault(value, len(serials))}" + "\n" * found[3].count("\n")

    text = re.sub(pair, with_serial, contents.text())
    if len(re.findall(r"graph(?<!\wgraph)\s*\[", re.sub(r'"[^"]*"', "", text))) > 1:
        raise InputError(f"{contents.source} holds several graphs; give a file with one")
    graph = _parsed(contents.source, text, "GML")
    values = list(serials)
    nodes: dict[str, Any] = {name: graph.vs[name] for name in graph.vs.attributes()}
    for name in keys & set(nodes):
        nodes[name] = [None if np.isnan(serial) else values[int(serial)] for serial in nodes[name]]
    nodes.setdefault("id", [None] * graph.vcount())
    labels = chosen_labels(contents.source, nodes, options.labels, ("label", "name"))
    return _listing(contents.source, graph, labels, options, _arcs(graph))


def read_pajek(contents: Contents, options: Options) -> Listing:
    """The first network of a Pajek file, without the partitions and vectors that may follow it."""
    # igraph stops at a blank, indented or stray line, and gives the edges up to there as if they were all.
    text = "".join(f"{line.strip() or '%'}\n" for line in contents.text().split("\n"))
    if claimed := re.search(r"(?im)^\*vertices\s+(\d{1,100})", text):
        check_size(int(claimed[1]), 0)
    sections = _pajek_sections(contents.source, text)
    text = "".join(section for _, section in sections)
    if stray := re.search(r"\n([^-%*0-9].{0,40})", text):
        line = text.count("\n", 0, stray.end()) + 1
        raise InputError(
            f"{contents.source}, line {line}: {stray[1]!r} does not begin with a vertex's number; mend it, "
            "or put % before it"
        )
    graph = _parsed(contents.source, text, "Pajek")

    links = {kind.removesuffix("list") for kind, section in sections if re.search(r"\n\s*\d", section)}
    if links >= {"arcs", "edges"}:  # igraph takes the direction of all from the last section
        only_arcs = "".join(section for kind, section in sections if not kind.startswith("edges"))
        arcs = _arcs(_parsed(contents.source, only_arcs, "Pajek"))
    else:
        arcs = graph.ecount() - sum(graph.is_loop()) if links & {"arcs", "matrix"} else 0

    labels: np.ndarray | range = range(1, graph.vcount() + 1)
    if graph.vs.attributes() or options.labels not in (None, "id"):
        nodes = {name: graph.vs[name] for name in graph.vs.attributes()} | {"id": list(map(str, labels))}
        # In Pajek, a vertex with no label goes by its number.
        names = zip(nodes.get("name", nodes["id"]), nodes["id"], strict=True)
        nodes["name"] = [_unescaped(name) or number for name, number in names]
        labels = chosen_labels(contents.source, nodes, options.labels, ("name",))
    if "weight" in graph.es.attributes():
        graph.es["weight"] = np.nan_to_num(graph.es["weight"], nan=1.0).tolist()  # Pajek's default
    return _listing(contents.source, graph, labels, options, arcs)


def _pajek_sections(source: str, text: str) -> list[tuple[str, str]]:
    """The kind and text of each section that belongs to the network."""
    marks = list(_PAJEK_SECTION.finditer(text))
    cuts = [0, *(mark.start() for mark in marks[1:]), len(text)]
    kinds = [mark[1].lower() for mark in marks]
    ours = len(list(itertools.takewhile({"network", "vertices", *_PAJEK_LINKS}.__contains__, kinds)))
    if kinds[:ours].count("vertices") > 1 or _PAJEK_LINKS & set(kinds[ours:]):
        raise InputError(
            f"{source} holds several networks, or edges after other data; save one as a .net file"
        )
    sections = [(kinds[index], text[cuts[index] : cuts[index + 1]]) for index in range(ours)]
    # igraph takes a weight of .5 for a word.
    return [
        (kind, re.sub(r"(\s)\.(?=\d)", r"\g<1>0.", part) if kind in _PAJEK_LINKS else part)
        for kind, part in sections
    ]


def _unescaped(text: str) -> str:
    """Only whole entities: `html.unescape` alone would also change the "&copy" of "cut&copy"."""
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text)


def _parsed(source: str, text: str, kind: str) -> Any:
    import igraph

    # igraph reads from files only, and warns of nested attributes, such as graphics, that are of no use here.
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        path = Path(folder, "network")
        path.write_text(text, encoding="utf-8", newline="")
        try:
            graph = getattr(igraph.Graph, f"Read_{kind}")(str(path))
        except igraph.InternalError as error:
            reason = re.sub(r"^Error at \S+ |\.? -- .*$", "", str(error))
            raise InputError(f"{source} is not valid {kind}: {reason}; mend it or export it again") from None
    for warning in caught:
        if "ignoring rest of file" in str(warning.message):
            raise InputError(f"{source} is not valid {kind}: a line is out of place; export it again")
    check_size(graph.vcount(), graph.ecount())
    return graph


def _arcs(graph: Any) -> int:
    return graph.ecount() - sum(graph.is_loop()) if graph.is_directed() else 0


def _listing(source: str, graph: Any, labels: np.ndarray | range, options: Options, arcs: int) -> Listing:
    ends = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2)
    attributes = {name: graph.es[name] for name in graph.es.attributes()} if options.weights else {}
    weights = chosen_weights(source, attributes, options.weights)
    return Listing(labels=labels, tails=ends[:, 0], heads=ends[:, 1], weights=weights, arcs=arcs)
