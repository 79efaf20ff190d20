"""A fit as one NumPy archive of arrays and JSON. Loading it runs no code, since nothing is pickled."""

import dataclasses
import io
import json
import os
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from estimators.errors import InputError
from estimators.hidden.inputs.features import Feature
from estimators.hidden.networks.block_network import BlockNetwork
from estimators.hidden.networks.edge_network import EdgeNetwork
from estimators.hidden.networks.hidden_network import HiddenNetwork
from estimators.time_axis import TimeAxis
from raysim.hidden.out_folder import FIT
from raysim.store.folder import Folder

FORMAT = 1
_KINDS: dict[str, type[BlockNetwork | EdgeNetwork]] = {
    kind.__name__: kind for kind in (BlockNetwork, EdgeNetwork)
}


def save_fit(fit: HiddenNetwork, folder: str | os.PathLike[str] | Folder) -> None:
    """Write `fit.npz` into a folder, which may be an address such as s3://bucket/study."""
    Folder(folder).write(FIT, encode_fit(fit))


def load_fit(folder: str | os.PathLike[str] | Folder) -> BlockNetwork | EdgeNetwork:
    """The fit that `save_fit` or `raysim infer` wrote into a folder."""
    if not isinstance(folder, Folder) and os.path.basename(folder) == FIT:
        folder = os.path.dirname(folder) or "."
    folder = Folder(folder)
    if not folder.has(FIT):
        raise InputError(f"{folder} has no {FIT}; give the --out folder of `raysim infer`")
    try:
        with np.load(io.BytesIO(folder.read(FIT)), allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        if header["format"] > FORMAT:
            raise InputError(f"{folder}/{FIT} is from a newer raysim; upgrade to read it")
        origin = header["origin"]
        return _KINDS[header["kind"]](
            **arrays,
            **header["plain"],
            **{name: pd.DataFrame(columns) for name, columns in header["tables"].items()},
            notes=tuple(header["notes"]),
            features=tuple(
                Feature(**item | {"categories": tuple(item["categories"])}) for item in header["features"]
            ),
            clock=TimeAxis(origin and pd.Timestamp(origin)),
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{folder}/{FIT} is damaged or is not raysim's; fit or save it again") from None


def encode_fit(fit: HiddenNetwork) -> bytes:
    fields = {field.name: getattr(fit, field.name) for field in dataclasses.fields(fit)}
    origin = fields.pop("clock").origin
    header = {
        "format": FORMAT,
        "kind": type(fit).__name__,
        "origin": origin and origin.isoformat(),
        "notes": fields.pop("notes"),
        "features": [dataclasses.asdict(feature) for feature in fields.pop("features")],
        "tables": {
            name: table.to_dict("list") for name, table in fields.items() if isinstance(table, pd.DataFrame)
        },
        "plain": {name: value for name, value in fields.items() if isinstance(value, bool | float | str)},
    }
    arrays: dict[str, Any] = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    content = io.BytesIO()
    np.savez(content, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return content.getvalue()
