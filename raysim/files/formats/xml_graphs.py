"""GraphML and GEXF, which list nodes and edges alike.

igraph has no reader for GEXF. Its reader for GraphML leaves out nested nodes, makes up nodes for edges
that name none, and changes an `&` in an id.
"""

from collections import defaultdict
from xml.parsers import expat

import numpy as np
import pandas as pd

from estimators.errors import InputError
from estimators.graph.network import check_size
from raysim.files.contents import Contents
from raysim.files.formats.listing import Listing, Options, chosen_labels, chosen_weights

Record = dict[str, str]


def read_xml(contents: Contents, options: Options) -> Listing:
    source = contents.source
    document = _Document(source)
    try:
        document.parser.Parse(contents.data.lstrip(), True)
    except (expat.ExpatError, LookupError) as error:
        raise InputError(f"{source} is not valid XML: {error}; mend it or export it again") from None
    check_size(len(document.records["node"]), len(document.lines))

    nodes = document.attributes("node")
    # GraphML has no labels of its own: its ids are the user's, unless a program numbered them n0, n1, ...
    numbered = all(name == f"n{index}" for index, name in enumerate(nodes["id"]))
    usual = ("label",) if document.root == "gexf" else ("name", "label") if numbered else ()
    labels = chosen_labels(source, nodes, options.labels, usual)

    ids = pd.Index(nodes["id"], dtype=object)
    if not ids.is_unique:
        raise InputError(f"{source}: two nodes have the id {ids[ids.duplicated()][0]!r}; give each its own")
    ends = ids.get_indexer(pd.Index(document.ends, dtype=object))
    if (ends < 0).any():
        end = int(ends.argmin())
        raise InputError(
            f"{source}, line {document.lines[end // 2]}: an edge ends at {document.ends[end]!r}, "
            "which is no node's id; add the node or remove the edge"
        )
    tails, heads = ends[0::2], ends[1::2]
    weights = chosen_weights(source, document.attributes("edge") if options.weights else {}, options.weights)
    arcs = np.count_nonzero(np.array(document.directed, bool) & (tails != heads))
    return Listing(labels=labels, tails=tails, heads=heads, weights=weights, arcs=int(arcs))


class _Document:
    """Collects the nodes and edges as Expat streams through the file."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.root = ""
        self.records: dict[str, list[Record]] = {"node": [], "edge": []}
        self.ends: list[str | None] = []
        self.lines: list[int] = []
        self.directed: list[bool] = []
        self._titles: dict[tuple[str, str], str] = {}
        self._defaults: dict[str, Record] = defaultdict(dict)
        self._open: list[tuple[str, Record]] = []
        self._text: list[str] = []
        self._graphs = 0
        self._edge_default = ""
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text.append

    def attributes(self, kind: str) -> dict[str, list[str | None]]:
        """Each attribute of the nodes or edges, as a list with None where one lacks it."""
        records, defaults = self.records[kind], self._defaults["all"] | self._defaults[kind]
        names = dict.fromkeys(["id", *(name for record in records for name in record), *defaults])
        if self.root == "gexf":
            defaults.setdefault("weight", "1")  # Gephi leaves out a weight of 1
        return {name: [record.get(name, defaults.get(name)) for record in records] for name in names}

    def _start(self, tag: str, given: Record) -> None:
        tag = tag.rpartition(":")[2]
        self._text.clear()
        if not self.root:
            self.root = tag
            if tag not in ("graphml", "gexf"):
                raise self._error(f"the document is <{tag}>; give GraphML or GEXF")
        elif tag == "node":
            self.records[tag].append(given)
        elif tag == "edge":
            self.records[tag].append(given)
            self.ends += given.pop("source", None), given.pop("target", None)
            self.lines.append(self.parser.CurrentLineNumber)
            direction = given.pop("directed", None) or given.pop("type", self._edge_default)
            self.directed.append(direction in ("directed", "true"))
        elif tag == "attvalue":
            self._set(given.get("for", given.get("id", "")), given.get("value", ""))
        elif tag in ("key", "attribute"):
            given["for"] = given.get("for") or self._open[-1][1].get("class", "all")
            given["title"] = given.get("attr.name") or given.get("title") or given.get("id", "")
            self._titles[given["for"], given.get("id", "")] = given["title"]
        elif tag == "graph" and len(self._open) == 1:
            self._graphs += 1
            self._edge_default = given.get("edgedefault") or given.get("defaultedgetype", "")
            if self._graphs > 1:
                raise self._error("a second graph begins; give a file with one")
        elif tag == "hyperedge":
            raise self._error("a hyperedge; give edges between pairs of nodes")
        self._open.append((tag, given))

    def _end(self, _: str) -> None:
        tag, given = self._open.pop()
        if tag == "data":
            self._set(given.get("key", ""), "".join(self._text))
        elif tag == "default" and self._open[-1][0] in ("key", "attribute"):
            declared = self._open[-1][1]
            self._defaults[declared["for"]][declared["title"]] = "".join(self._text)
        elif tag == "NodeLabel":  # yEd's
            self._set("label", "".join(self._text))

    def _set(self, key: str, value: str) -> None:
        """Give a value to the innermost open node or edge."""
        for kind, record in reversed(self._open):
            if kind in self.records:
                title = self._titles.get((kind, key)) or self._titles.get(("all", key), key)
                record.setdefault(title, value)
                return

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.parser.CurrentLineNumber}: {problem}")
