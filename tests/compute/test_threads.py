import pytest

from stereogaze.compute.threads import get_thread_count, map_in_threads, map_row_ranges


def test_map_preserves_order_and_does_not_nest():
    assert map_in_threads(lambda x: (x, get_thread_count()), range(50)) == [
        (x, 1) for x in range(50)
    ]
    assert map_row_ranges(lambda start, stop: (start, stop), 10, range_length=4) == [
        (0, 4),
        (4, 8),
        (8, 10),
    ]
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda x: 1 / (x - 7), range(50))
