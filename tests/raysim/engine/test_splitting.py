"""Shards whose worker died."""

from hypothesis import given
from hypothesis import strategies as st

from raysim.engine.work.scheduler import Scheduler, split_shard
from raysim.engine.work.shards import Shard
from raysim.store.coverage import Block

blocks = st.builds(
    lambda width, start, count: Block(tuple(range(width)), start, start + count),
    st.integers(1, 5),
    st.integers(0, 9),
    st.integers(1, 20),
)


def rows(*shards):
    return sorted(
        (point, realization)
        for shard in shards
        for block in shard.blocks
        for point in block.points
        for realization in range(block.start, block.stop)
    )


@given(st.lists(blocks, min_size=1, max_size=12), st.booleans())
def test_pieces_have_the_shards_rows_and_only_one_row_stays_whole(listed, by_points):
    shard = Shard(tuple(listed), 1.0)
    pieces = split_shard(shard, by_points=by_points)
    assert rows(*pieces) == rows(shard)
    assert all(map(rows, pieces))
    assert (len(pieces) == 1) == (len(rows(shard)) == 1)


def test_after_memory_ran_out_no_later_batch_is_as_wide():
    scheduler = Scheduler()
    scheduler.add([Block(tuple(range(8)), 0, 5)])
    first = scheduler.next_shard(1)
    shards = scheduler.split(first, out_of_memory=True)
    while scheduler:
        shards.append(scheduler.next_shard(1))
    assert {len(block.points) for shard in shards for block in shard.blocks} == {4}
    assert rows(*shards) == [(point, realization) for point in range(8) for realization in range(5)]
