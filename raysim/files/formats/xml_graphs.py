"""GraphML and GEXF, which list nodes and edges alike.

NetworkX and igraph make a node of a group in yEd's files, and lose the default of a key that is `for="all"`.
NetworkX refuses a mix of directed and undirected edges, and igraph has no reader for GEXF.
"""

from xml.etree import ElementTree

import numpy as np

from estimators.errors import InputError
from raysim.files.contents import Contents, check_room
from raysim.files.listing import Listing, Options, linked, records_table

_PER_BYTE = 25  # of memory at the peak


def read_xml(contents: Contents, options: Options) -> Listing:
    source, root = contents.source, _document(contents)
    graphs = root.findall("graph")
    if len(graphs) != 1:
        raise InputError(f"{source} has {'a second' if graphs else 'no'} graph; give a file with one")
    if root.find(".//hyperedge") is not None:
        raise InputError(f"{source} has a hyperedge; give edges between pairs of nodes")
    nodes, edges = _records(root, "node"), _records(root, "edge")

    ends = {edge.get(end) for edge in edges for end in ("source", "target")}
    nodes = [node for node in nodes if "yfiles.foldertype" not in node or node.get("id") in ends]
    # GraphML has no labels of its own: its ids are the user's, unless a program numbered them n0, n1, ...
    is_drawn = root.find("key[@yfiles.type]") is not None
    numbered = is_drawn or all(node.get("id") == f"n{index}" for index, node in enumerate(nodes))
    usual = ("label",) if root.tag == "gexf" else ("name", "label") if numbered else ()
    name, default = ("type", "defaultedgetype") if root.tag == "gexf" else ("directed", "edgedefault")
    directed = [(edge.get(name) or graphs[0].get(default)) in ("directed", "true", "1") for edge in edges]
    return linked(
        records_table(source, "node", nodes, "id"),
        records_table(source, "edge", edges, "source", "target"),
        options,
        usual,
        np.array(directed, bool),
    )


def _document(contents: Contents) -> ElementTree.Element:
    """The root, with no namespaces in the tags."""
    source, is_declared = contents.source, contents.data.startswith(b"<?xml") and not contents.encoding
    check_room(source, len(contents.data) * _PER_BYTE)
    try:
        root = ElementTree.fromstring(contents.data if is_declared else contents.text.decode().lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{source} is not valid XML: {error}; mend it or export it again") from None
    except InputError:
        raise
    except (ValueError, LookupError):
        raise InputError(f"{source} needs its encoding as an option, such as --encoding shift_jis") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("graphml", "gexf"):
        raise InputError(f"{source}: the document is <{root.tag}>; give GraphML or GEXF")
    return root


def _records(root: ElementTree.Element, kind: str) -> list[dict[str, str]]:
    """The attributes of each node or each edge, with their defaults."""
    keys = [key for key in root.findall("key") if key.get("for", "all") in (kind, "all")]
    keys += [
        key for group in root.findall("graph/attributes") if group.get("class", kind) == kind for key in group
    ]
    titles = {key.get("id"): key.get("attr.name") or key.get("title") or key.get("id", "") for key in keys}
    defaults = {titles[key.get("id")]: text.strip() for key in keys if (text := key.findtext("default"))}
    records = []
    for element in root.iter(kind):
        record = dict(element.attrib)
        for value in (
            (*element.findall("data"), *element.findall("attvalues/attvalue")) if len(element) else ()
        ):
            key = value.get("key") or value.get("for") or value.get("id", "")
            record.setdefault(titles.get(key, key), value.get("value") or (value.text or "").strip())
            if (label := value.findtext(".//NodeLabel")) is not None:  # yEd's
                record.setdefault("label", label.strip())
        records.append(defaults | record)
    if root.tag == "gexf" and any("weight" in record for record in records):
        return [{"weight": "1"} | record for record in records]  # Gephi leaves out a weight of 1
    return records
