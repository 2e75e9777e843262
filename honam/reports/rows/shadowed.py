"""The decisions that both versions of a rollout have scored, as rows to measure on."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from honam.reports.holdout import Holdout
from honam.reports.rows.reviewed import Reviewed
from honam.reports.statistics.disclosure import People
from honam.schema.values import CellError, normalise_text, read_number
from honam.storage.audit_reading import decode_inputs, read_json
from honam.storage.shadows import Shadowed, latest_shadowed

MAX_ROWS, MAX_CELLS = 10_000, 1_000_000


def shadowed_rows(
    rollout: int, champion: Reviewed, challenger: Reviewed, *, with_outcome: bool = False
) -> Holdout | None:
    """The latest, with their outcomes and the protected columns that callers sent. None if they are too few to show."""
    both, database = (champion, challenger), champion.store.database
    inputs = list(dict.fromkeys(name for each in both for name in each.model.schema.inputs))
    protected = list(dict.fromkeys(name for each in both for name in each.version.named_protected))
    with database.transaction() as connection:
        limit = min(MAX_ROWS, MAX_CELLS // len(inputs))
        found = {each.sequence: each for each in latest_shadowed(connection, rollout, limit, with_outcome=with_outcome)}
    decisions: list[Shadowed] = []
    sent = []
    for texts in read_json(database, sorted(found), set()):
        decisions += map(found.__getitem__, texts)
        sent += [found[sequence].other_inputs | decode_inputs(text) for sequence, text in texts.items()]
    people = pd.factorize(pd.Series([each.caller_digest or str(each.sequence) for each in decisions], dtype=object))[0]
    outcomes, everyone = np.array([each.outcome for each in decisions], float), People(np.ones(len(people)), people)
    if not everyone.can_disclose(np.ones(len(people), bool)):
        return None
    if not everyone.can_disclose(~np.isnan(outcomes)):
        outcomes[:] = np.nan

    table = _as_table(sent, list(dict.fromkeys(inputs + protected)))
    derived = {
        name: values for each in both for name, values in each.model.scorer.encoder.derived(table[inputs]).items()
    }
    groups = table.assign(**derived)[protected].dropna(axis=1, how="all").infer_objects()
    bands = {
        name: edges for each in both if each.holdout for name, edges in each.holdout.bands.items() if name in groups
    }
    for name in groups:
        if name in bands or any(_held_numbers(each, str(name)) for each in both):
            groups[name] = groups[name].map(_number_or_nan)
    return Holdout(table[inputs], outcomes, groups, groups=people, bands=bands)


def _as_table(rows: Sequence[dict[str, Any]], names: list[str]) -> pd.DataFrame:
    """A caller may spell a key in another letter case."""
    spellings = {normalise_text(name): name for name in names}
    name_of = cache(lambda key: key if key in names else spellings.get(normalise_text(key)))
    return pd.DataFrame(
        [{name_of(key): cell for key, cell in row.items()} for row in rows], columns=names, dtype=object
    )


def _held_numbers(version: Reviewed, name: str) -> bool:
    return bool(
        version.holdout and name in version.holdout.protected and version.holdout.protected[name].dtype.kind in "iuf"
    )


def _number_or_nan(cell: object) -> float:
    """One caller's slip in a column that no version reads must not keep the limits from being checked."""
    with suppress(CellError):
        return read_number(cell)
    return np.nan
