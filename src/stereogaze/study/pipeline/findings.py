"""The headline results of a study, as text for the terminal and as HTML for the report."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

type Rows = Sequence[Sequence[str]]


class Claim(NamedTuple):
    """A claim of a paper, this run's evidence, and `yes`, `no` or why it is undecided."""

    text: str
    evidence: str
    verdict: str


@dataclass(frozen=True)
class Findings:
    """What a finished study shows. The first row of `table` is its header."""

    title: str
    note: str
    table: Rows
    claims: Sequence[Claim]
    directory: str
    figure: str | None

    def format_text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.table, strict=True)]
        rows = (
            "  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip()
            for row in self.table
        )
        lines = self.title, self.note, *rows, self._count_claims(), f"Results: {self.directory}"
        return "\n".join(filter(None, lines))

    def format_html(self, figure_uri: str | None) -> str:
        title, note = html.escape(self.title), html.escape(self.note)
        figure = f'<img src="{figure_uri}" alt="{title}: the main figure">' if figure_uri else ""
        claims = [("Claim", "This run", "Holds"), *self.claims] if self.claims else []
        return (
            f"<h2>{title}</h2><p>{note}</p>{_format_html_table(self.table)}{figure}"
            f"<p>{self._count_claims()}</p>{_format_html_table(claims)}"
        )

    def _count_claims(self) -> str:
        count = sum(claim.verdict == "yes" for claim in self.claims)
        text = f"Claims that hold here: {count} of the {len(self.claims)} tested."
        return text if self.claims else ""


def _format_html_table(rows: Rows) -> str:
    if not rows:
        return ""
    header, body = _format_html_row(rows[0], "th"), (_format_html_row(r, "td") for r in rows[1:])
    return f"<table><thead>{header}</thead><tbody>{''.join(body)}</tbody></table>"


def _format_html_row(cells: Iterable[str], tag: str) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"
