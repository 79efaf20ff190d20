from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from raysim.engine.work.scheduler import missing_blocks
from raysim.store.coverage import Block, Coverage

spans = st.tuples(st.integers(0, 12), st.integers(1, 6)).map(lambda pair: (pair[0], sum(pair)))
blocks = st.builds(
    lambda points, span: Block(tuple(points), *span), st.sets(st.integers(0, 3), min_size=1), spans
)


def cells(some_blocks):
    return Counter((point, r) for block in some_blocks for point in block.points for r in range(*block[1:]))


@given(st.lists(blocks, max_size=8), st.dictionaries(st.integers(0, 3), spans))
def test_the_missing_blocks_hold_each_missing_row_once(stored, wanted):
    coverage = Coverage()
    coverage.add(stored)
    assert coverage.total() == len(cells(stored))
    missing = missing_blocks([(0, 1, 2), (3,)], wanted, coverage)
    assert cells(missing) == cells(Block((point,), *span) for point, span in wanted.items()) - cells(stored)
    assert not any(3 in block.points and len(block.points) > 1 for block in missing)
