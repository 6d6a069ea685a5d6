"""The description of an imported data set, and the configuration file that is written from it."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

import yaml

_LINE_WIDTH = 100


@dataclass(frozen=True)
class ImportedDataset:
    """A one-line summary, the credit that publications owe, and the settings of the study.

    `settings` and `comments` are keyed by dotted config keys; a comment may be on a section.
    """

    summary: str
    credit: str
    settings: Mapping[str, object]
    comments: Mapping[str, str] = field(default_factory=dict)

    def format_config(self) -> str:
        """Return the settings as commented YAML, under the summary and the credit."""
        lines = [*_format_comment(self.summary), *_format_comment(self.credit)]
        lines += _format_comment("Other settings keep the defaults that `stereogaze init` lists.")
        written_keys = set()
        for key in sorted(self.settings):
            names = key.split(".")
            for depth, name in enumerate(names):
                if (prefix := ".".join(names[: depth + 1])) in written_keys:
                    continue
                written_keys.add(prefix)
                indent = "  " * depth
                lines += [""] * (depth == 0)
                lines += _format_comment(self.comments.get(prefix, ""), indent)
                entry = _format_entry(name, self.settings[key]) if prefix == key else f"{name}:"
                lines.append(textwrap.indent(entry, indent))
        return "\n".join(lines) + "\n"


def _format_comment(text: str, indent: str = "") -> list[str]:
    prefix = f"{indent}# "
    return textwrap.wrap(
        text, _LINE_WIDTH, initial_indent=prefix, subsequent_indent=prefix, break_on_hyphens=False
    )


def _format_entry(name: str, value: object) -> str:
    flow_style = None if isinstance(value, list) else False
    return yaml.safe_dump({name: value}, default_flow_style=flow_style, width=_LINE_WIDTH).rstrip()
