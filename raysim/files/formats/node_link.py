"""Node-link JSON, as NetworkX and D3 write it.

NetworkX's reader invents a node for an end that is none, and so misreads D3's links by position.
"""

import json

from estimators.errors import InputError
from raysim.files.contents import Contents, check_room
from raysim.files.listing import Listing, Options, linked, records_table

_PER_BYTE = 25  # of memory at the peak


def read_node_link(contents: Contents, options: Options) -> Listing:
    source = contents.source
    check_room(source, len(contents.text) * _PER_BYTE)
    try:
        document = json.loads(contents.text)
        nodes, edges = (
            [
                {key: str(value).encode().decode() for key, value in record.items() if value is not None}
                for record in records
            ]
            for records in (document["nodes"], document["links" if "links" in document else "edges"])
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}; mend it or export it again") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f'{source} is JSON without lists of objects called "nodes" and "links" or "edges"; '
            "write it with NetworkX's node_link_data"
        ) from None
    ends = {edge.get(end) for edge in edges for end in ("source", "target")}
    key = next((key for key in ("id", "name") if ends <= {node.get(key) for node in nodes}), None)
    if (
        key is None
        and not any(node.get("id", "").isdecimal() for node in nodes)
        and ends <= set(map(str, range(len(nodes))))
    ):
        nodes = [{"name": node.get("id", ""), **node, "id": str(at)} for at, node in enumerate(nodes)]
        usual: tuple[str, ...] = ("name", "label")
    else:
        nodes, usual = [node | {"id": node.get(key or "id", "")} for node in nodes], ()
    return linked(
        records_table(source, "node", nodes, "id"),
        records_table(source, "edge", edges, "source", "target"),
        options,
        usual,
        document["directed"] is True if "directed" in document else None,
    )
