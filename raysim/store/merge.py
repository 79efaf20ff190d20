"""Join folders of one study."""

import copy
import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from estimators.errors import InputError
from estimators.names import listed
from raysim.store.agreement import differences
from raysim.store.code import EXPERIMENT, FORMAT_1, changed_names
from raysim.store.columns import ERROR, POINT, are_alike, describe_point, described, point_id
from raysim.store.coverage import Block, Coverage
from raysim.store.folder import Folder
from raysim.store.manifest import Manifest, in_order
from raysim.store.part import Footer, encode, rows_within
from raysim.store.parts import WITHDRAWN, Parts, without_points

logger = logging.getLogger(__name__)

Location = str | os.PathLike[str] | Folder


def merge_folders(sources: Sequence[Location], out: Location) -> int:
    """Add to `out` the rows of `sources` that it lacks, and return their number.

    The sources stay as they are. Nothing is written unless all have the same experiment, seed and code, and
    agree on the rows that they share.
    """
    folder = Folder(out)
    others = [Parts(source) for source in map(Folder, sources) if source.path() != folder.path()]
    if not others:
        raise InputError(f"there is no folder to join to {folder}; name at least one other")
    for position, other in enumerate(others):
        other.warn_of_unsound()
        for earlier in others[:position]:
            _check_same_study(earlier, other)
    with folder.locked():
        parts = Parts(folder, copy.deepcopy(others[0].manifest))
        for other in () if parts.is_new else others:
            _check_same_study(parts, other)
        for other in others:
            parts.manifest = _joined(parts.manifest, other.manifest)
        withdrawn = {code.id: set(code.withdrawn) for code in parts.manifest.code}

        def kept(footer: Footer) -> list[Block]:
            """Rows that one folder has withdrawn count in no copy of it."""
            assert footer.study
            return without_points(footer.blocks, withdrawn[footer.study.code])

        for each in (parts, *others):
            each.leave_out(kept, WITHDRAWN)
        parts.manifest.write(folder)
        parts.mend()
        return sum(_copy_rows(other, parts) for other in others)


def _check_same_study(first: Parts, second: Parts) -> None:
    one, other = first.manifest, second.manifest
    both = f"{first.folder} and {second.folder}"
    if (one.experiment, one.seed) != (other.experiment, other.seed):
        raise InputError(
            f"{both} are different studies: {one.experiment} with seed {one.seed}, and {other.experiment} "
            f"with seed {other.seed}; only folders of one experiment and seed can be merged"
        )
    if changed := list(dict.fromkeys(_changes(one, other))):
        raise InputError(
            f"{both} differ in {listed(changed)}; first run the present sweep on each, with --accept-changes"
        )
    for field in one.outputs(first.schema):
        if field.name in second.schema.names and not are_alike(
            field.type, second.schema.field(field.name).type
        ):
            raise InputError(f"{both} differ: {field.name} is {described(field.type)} in only one of them")
    _check_shared_rows(first, second)
    hints = [manifest.code[-1].hints for manifest in (one, other)]
    if unlike := [name for name, text in hints[0].items() if hints[1].get(name, text) != text]:
        logger.warning(
            "%s were made with %s different. No row that they share shows it.", both, listed(unlike)
        )


def _changes(one: Manifest, other: Manifest) -> Iterator[str]:
    if set(one.parameters) != set(other.parameters) or set(one.dates) != set(other.dates):
        yield "their parameters"
    ours, theirs = one.fingerprints(), other.fingerprints()
    clocks = {name for code in (*one.code, *other.code) for name in code.clocks}
    for key in ours.keys() & theirs.keys():
        if (FORMAT_1 in ours[key]) != (FORMAT_1 in theirs[key]):
            yield "their format"
            continue
        for name in changed_names(ours[key], theirs[key], {*one.scratch, *other.scratch, *clocks}):
            yield name if name != FORMAT_1 else "their code" if key == EXPERIMENT else key
    files = other.code[-1].files
    yield from (
        f"the file {path}" for path, text in one.code[-1].files.items() if files.get(path, text) != text
    )


def _check_shared_rows(first: Parts, second: Parts) -> None:
    ids = _ids_in(first.manifest, second.manifest)
    outputs = [field.name for field in first.manifest.outputs(first.schema)]
    ignored = {*first.manifest.unrepeatable, *second.manifest.unrepeatable, *first.manifest.parameters, ERROR}
    for name, footer in second.footers.items():
        blocks = _renamed(footer.blocks, ids)
        if footer.failed or sum(block.rows for block in first.coverage.lacking(blocks)) == footer.rows:
            continue
        for difference in differences(first.rows_in(blocks, outputs), _table(second, name, ids), ignored):
            then, now = difference.values()
            point = describe_point(
                first.manifest.parameters, first.manifest.points[difference.points[0]], first.manifest.unset()
            )
            raise InputError(
                f"realization {difference.realizations[0]} of {point} has {now} in {second.folder} and "
                f"{then} in {first.folder}, so they are not of one study"
            )


def _joined(one: Manifest, other: Manifest) -> Manifest:
    ids, order = _ids_in(one, other), [other.parameters.index(name) for name in one.parameters]
    points = {ids[point]: [values[i] for i in order] for point, values in other.points.items()}
    code = {entry.id: entry for entry in one.code}
    for entry in other.code:
        withdrawn = {*code.get(entry.id, entry).withdrawn, *(ids[point] for point in entry.withdrawn)}
        code.setdefault(entry.id, dataclasses.replace(entry, unmarked=[])).withdrawn = sorted(withdrawn)
    code[other.code[-1].id] = latest = code.pop(other.code[-1].id)
    latest.files = one.code[-1].files | latest.files
    targets = {ids[point]: count for point, count in other.targets.items()}
    recorded = one.definition["records_failures"] or other.definition["records_failures"]
    return dataclasses.replace(
        one,
        code=list(code.values()),
        points=in_order(
            one.points, {point: values for point, values in points.items() if point not in one.points}
        ),
        targets=one.targets
        | {point: max(count, one.targets.get(point, 0)) for point, count in targets.items()},
        definition=one.definition | {"records_failures": recorded},
        unrepeatable=list(dict.fromkeys([*one.unrepeatable, *other.unrepeatable])),
        scratch=list(dict.fromkeys([*one.scratch, *other.scratch])),
        versions=one.versions + [versions for versions in other.versions if versions not in one.versions],
    )


def _copy_rows(source: Parts, parts: Parts) -> int:
    """A result takes the place of a failure's record."""
    ids, count = _ids_in(parts.manifest, source.manifest), 0
    results = Coverage(
        block
        for footer in source.footers.values()
        if not footer.failed
        for block in _renamed(footer.blocks, ids)
    )

    def kept(footer: Footer) -> Sequence[Block]:
        return results.lacking(footer.blocks) if footer.failed else footer.blocks

    parts.leave_out(kept, "are failures that another folder has results for")
    parts.mend()
    for name, footer in source.footers.items():
        if blocks := parts.coverage.lacking(_renamed(footer.blocks, ids)):
            assert footer.study
            table = rows_within(_table(source, name, ids), Coverage(blocks))
            for parameter, value in source.manifest.added.items():
                if parameter not in table.column_names:
                    table = table.append_column(parameter, pa.repeat(value, len(table)))
            parts.add([encode(table, blocks, footer.study, failed=footer.failed)])
            count += len(table)
    return count


def _ids_in(home: Manifest, other: Manifest) -> dict[int, int]:
    """For each point of `other`, the id that it has, or would get, in `home`."""
    known = home.ids_by_value()
    hashes = {point: point_id(other.parameters, values) for point, values in other.points.items()}
    return {point: known.get(by_value, by_value) for point, by_value in hashes.items()}


def _renamed(blocks: Sequence[Block], ids: dict[int, int]) -> list[Block]:
    return [block._replace(points=tuple(map(ids.__getitem__, block.points))) for block in blocks]


def _table(parts: Parts, name: str, ids: dict[int, int]) -> pa.Table:
    """All the columns of a part, with its points under their new ids."""
    (table,) = parts.read([name], parts.schema.names)
    points = pa.array(list(ids.values())).take(pc.index_in(table[POINT], pa.array(list(ids))))
    return table.set_column(0, POINT, points).select(parts.schema.names)
