"""The default config file, the JSON schema and the settings page, generated from `Config`.

Run this module to write them.
"""

import json
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from stereogaze.io.atomic import write_text
from stereogaze.study.config import Config
from stereogaze.study.project import ROOT

type Schema = Mapping[str, Any]

_NOTICE = "Generated from stereogaze.study.config by `make settings`. Do not edit."
_CONFIG_HEADER = "Every setting, at its default. Paths are relative to the working directory."
_LINE_WIDTH = 100
_BOUNDS = {
    "exclusiveMinimum": "> {}",
    "minimum": "≥ {}",
    "exclusiveMaximum": "< {}",
    "maximum": "≤ {}",
    "multipleOf": "a multiple of {}",
    "maxItems": "at most {} items",
}


def generate_files() -> dict[str, str]:
    """Return the content of each generated file, by its path in the project."""
    schema = Config.model_json_schema()
    sections = "\n".join(_format_sections(schema, "", schema["$defs"]))
    schema_text = yaml.safe_dump(schema, sort_keys=False, allow_unicode=True, width=100)
    config_text = "\n".join(_format_config(schema, schema["$defs"]))
    return {
        "config/config.yaml": f"# {_CONFIG_HEADER}\n{config_text}\n",
        "workflow/schemas/config.schema.yaml": f"# {_NOTICE}\n{schema_text}",
        "docs/settings.md": f"<!-- {_NOTICE} -->\n\n# Settings\n{sections}\n",
    }


def _format_config(section: Schema, definitions: Schema, indent: str = "") -> Iterator[str]:
    """Yield the lines of `section` as YAML, each default under its description and examples."""
    comment = f"{indent}# "
    for name, setting in section["properties"].items():
        subsection = definitions.get(setting.get("$ref", "").rpartition("/")[2])
        if not indent or subsection:
            yield ""
        description = (subsection or setting).get("description", "")
        yield from textwrap.wrap(
            description, _LINE_WIDTH, initial_indent=comment, subsequent_indent=comment
        )
        if subsection:
            yield f"{indent}{name}:"
            yield from _format_config(subsection, definitions, f"{indent}  ")
            continue
        for example in setting.get("examples", ()):
            yield f"{comment}  {_format_value(example, '')}"
        yield f"{indent}{name}: {_format_value(setting['default'], indent)}"


def _format_value(value: object, indent: str) -> str:
    """Format `value` in YAML's flow style."""
    text = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=80)
    return text.strip()[1:-1].replace("\n", f"\n{indent}")


def _format_sections(section: Schema, key: str, definitions: Schema) -> Iterator[str]:
    """Yield the Markdown lines of `section`, then those of its subsections."""
    rows = []
    subsections: list[tuple[str, str]] = []
    for name, setting in section["properties"].items():
        setting_key = f"{key}.{name}" if key else name
        if "$ref" not in setting:
            default = f"`{json.dumps(setting['default'])}`" if "default" in setting else "required"
            cells = f"`{name}`", _format_type(setting), default, setting.get("description", "")
            rows.append(f"| {' | '.join(cells)} |")
        subsections += _find_subsections(setting, setting_key)
    yield from ["", f"## `{key}`"] if key else []
    yield from ["", section["description"]]
    yield from ["", "| Key | Values | Default | Meaning |", "|---|---|---|---|", *rows]
    for subsection_key, name in subsections:
        yield from _format_sections(definitions[name], subsection_key, definitions)


def _find_subsections(setting: Schema, key: str) -> Iterator[tuple[str, str]]:
    """Yield the key and the definition's name of each section that `setting` holds."""
    if "$ref" in setting:
        yield key, setting["$ref"].rpartition("/")[2]
    for option in setting.get("anyOf", ()):
        yield from _find_subsections(option, key)
    entries = [*setting.get("patternProperties", {}).values(), setting.get("additionalProperties")]
    for entry in entries:
        if isinstance(entry, Mapping):
            yield from _find_subsections(entry, f"{key}.NAME")
    if "items" in setting:
        yield from _find_subsections(setting["items"], f"{key}[]")


def _format_type(setting: Schema) -> str:
    if "anyOf" in setting:
        return " or ".join(map(_format_type, setting["anyOf"]))
    if "enum" in setting:
        return ", ".join(f"`{value}`" for value in setting["enum"])
    if "prefixItems" in setting:
        return f"[{', '.join(map(_format_type, setting['prefixItems']))}]"
    kind = (
        f"list of {_format_type(setting['items'])}" if "items" in setting else setting.get("type")
    )
    bounds = [text.format(setting[key]) for key, text in _BOUNDS.items() if key in setting]
    name = "mapping" if kind in ("object", None) else kind
    return f"{name} ({', '.join(bounds)})" if bounds else name


if __name__ == "__main__":
    for path, content in generate_files().items():
        write_text(ROOT / path, content)
