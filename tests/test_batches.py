import pytest

from honam.batches import map_ahead


@pytest.mark.parametrize("count", [0, 1, 5])
def test_working_ahead_keeps_the_order_and_reads_one_item_early(count):
    read = []
    items = (read.append(number) or number for number in range(count))
    seen = [(result, len(read)) for result in map_ahead(lambda number: -number, items)]
    assert seen == [(-number, min(number + 2, count)) for number in range(count)]


@pytest.mark.parametrize(("last", "error"), [(4, OSError), (0, ZeroDivisionError)])
def test_the_first_error_comes_after_the_results_before_it(last, error):
    def items():
        yield from (1, last)
        raise OSError

    results = map_ahead(lambda number: 4 // number, items())
    assert next(results) == 4
    with pytest.raises(error):
        list(results)
