import pandas as pd
import pytest

from honam.reports.rows.groups import group_rows


@pytest.mark.parametrize(
    ("cells", "names", "codes"),
    [
        (["Male", " male", None, "NA"], ["Male", "NA", None], [0, 0, 2, 1]),
        (["1", "1.0", "2", ""], ["1", "2", None], [0, 0, 1, 2]),
        (["01", "1"], ["01", "1"], [0, 1]),
        (
            [*map(str, range(20, 36)), "?"],
            ["up to 23", "24 to 27", "28 to 31", "32 and over", None],
            [*sorted([0, 1, 2, 3] * 4), 4],
        ),
    ],
)
def test_how_a_protected_column_is_grouped(cells, names, codes):
    found, named = group_rows(pd.Series(cells))
    assert named == names
    assert found.tolist() == codes
