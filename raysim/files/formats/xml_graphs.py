"""GraphML and GEXF, which list nodes and edges alike.

igraph has no reader for GEXF. Its reader for GraphML leaves out nested nodes, makes up nodes for edges
that name none, and changes an `&` in an id.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from xml.parsers import expat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from raysim.files.cells import flags
from raysim.files.contents import Contents
from raysim.files.formats.listing import Listing, Options, linked
from raysim.files.tables import Table

Record = dict[str, str]


def read_xml(contents: Contents, options: Options) -> Listing:
    document = _Document(contents.source, edge_data=options.weights is not False)
    try:
        document.parser.Parse(contents.data.lstrip(), True)
    except (expat.ExpatError, LookupError) as error:
        raise InputError(f"{contents.source} is not valid XML: {error}; mend it or export it again") from None
    nodes, edges = document.table("node", "id"), document.table("edge", "source", "target")

    # GraphML has no labels of its own: its ids are the user's, unless a program numbered them n0, n1, ...
    numbered = all(node.get("id") == f"n{index}" for index, node in enumerate(document.records["node"]))
    usual = ("label",) if document.root == "gexf" else ("name", "label") if numbered else ()
    name, word = ("type", "directed") if document.root == "gexf" else ("directed", "true")
    directed = np.full(len(edges), document.directed)
    if name in edges.names:
        stated = edges.column(name)
        directed = np.where(stated.empty, directed, flags(pc.equal(stated.cells, word)))
    return linked(nodes, edges, options, usual, directed)


class _Document:
    """Collects the nodes and edges as Expat streams through the file.

    A call into Python for each tag is most of the time, so closing tags and text make none until a value
    is being read. A value belongs to the latest node or edge, since it comes before any nested graph.
    """

    def __init__(self, source: str, *, edge_data: bool) -> None:
        self.source = source
        self.root = ""
        self.directed = False
        self.records: dict[str, list[Record]] = {"node": [], "edge": []}
        self._edge_data = edge_data
        self._keys: dict[tuple[str, str], str] = {}
        self._defaults: dict[str, Record] = defaultdict(dict)
        self._kind = self._key_kind = self._title = ""
        self._closed: list[str] = []
        self._open_graphs = 0
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._closed.append

    def table(self, kind: str, *needed: str) -> Table:
        records, defaults = self.records[kind], self._defaults["all"] | self._defaults[kind]
        names = list(dict.fromkeys(itertools.chain(needed, itertools.chain.from_iterable(records), defaults)))
        if self.root == "gexf":
            defaults.setdefault("weight", "1")  # Gephi leaves out a weight of 1

        def cells(position: int) -> pa.Array:
            name = names[position]
            values = pa.array([record.get(name) for record in records], pa.large_string())
            return values.fill_null(defaults.get(name, ""))

        return Table(self.source, names, np.arange(1, len(records) + 1), cells, kind)

    def _start(self, tag: str, given: Record) -> None:
        if tag in self.records:
            self._kind = tag
            self.records[tag].append(given)
        elif tag in ("data", "attvalue"):
            if self._kind == "node" or (self._kind and self._edge_data):
                self._value(tag, given)
        elif ":" in tag:
            self._start(tag.rpartition(":")[2], given)
        elif not self.root:
            self.root = tag
            if tag not in ("graphml", "gexf"):
                raise self._error(f"the document is <{tag}>; give GraphML or GEXF")
        elif tag == "NodeLabel" and self._kind == "node":  # yEd's
            self._read_text(partial(self.records["node"][-1].setdefault, "label"))
        elif tag == "attributes":
            self._key_kind = given.get("class", "all")
        elif tag in ("key", "attribute"):
            self._key_kind = given.get("for", "all") if tag == "key" else self._key_kind
            self._title = given.get("attr.name") or given.get("title") or given.get("id", "")
            self._keys[self._key_kind, given.get("id", "")] = self._title
        elif tag == "default":
            self._read_text(partial(self._defaults[self._key_kind].setdefault, self._title))
        elif tag == "graph":
            self._graph(given)
        elif tag == "hyperedge":
            raise self._error("a hyperedge; give edges between pairs of nodes")

    def _value(self, tag: str, given: Record) -> None:
        key = given.get("key") or given.get("for") or given.get("id", "")
        if ("graph", key) not in self._keys:
            title = self._keys.get((self._kind, key)) or self._keys.get(("all", key), key)
            store = partial(self.records[self._kind][-1].setdefault, title)
            if tag == "attvalue":
                store(given.get("value", ""))
            else:
                self._read_text(store)

    def _read_text(self, store: Callable[[str], object]) -> None:
        """Store the text from here to the next closing tag."""
        parts: list[str] = []

        def end(_: str) -> None:
            store("".join(parts).strip())
            self.parser.CharacterDataHandler, self.parser.EndElementHandler = None, self._closed.append

        self.parser.CharacterDataHandler, self.parser.EndElementHandler = parts.append, end

    def _graph(self, given: Record) -> None:
        closed = sum(tag.rpartition(":")[2] == "graph" for tag in self._closed)
        self._closed.clear()
        self._open_graphs -= closed
        if not self._open_graphs:
            if closed:
                raise self._error("a second graph begins; give a file with one")
            self.directed = "directed" in (given.get("edgedefault"), given.get("defaultedgetype"))
        self._open_graphs += 1

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.parser.CurrentLineNumber}: {problem}")
