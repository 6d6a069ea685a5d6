"""The table of a paper's claims and the measurements that test them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from stereogaze.plotting.tables import Column, Table

_COLUMNS = (
    Column("claim", "Claim"),
    Column("paper", "The paper"),
    Column("ours", "Here"),
    Column("holds", "Holds"),
)
_VERDICTS = {True: "yes", False: "no", None: "not tested"}


class Claim(NamedTuple):
    """A claim, the paper's evidence and ours. `holds` is None if the study cannot test it."""

    claim: str
    paper: str
    ours: str = ""
    holds: bool | None = None


def create_claims_table(
    title: str,
    claims: Iterable[Claim],
    note: str = "",
    csv_metadata: Mapping[str, str] | None = None,
) -> Table:
    """Create a table with one row per claim."""
    rows = [claim._asdict() | {"holds": _VERDICTS[claim.holds]} for claim in claims]
    return Table(title, _COLUMNS, rows, note, csv_metadata or {})
