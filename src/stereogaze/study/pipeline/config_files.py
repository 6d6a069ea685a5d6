"""The checks of a config file that Snakemake's loader omits."""

import os
from collections.abc import Iterable
from pathlib import Path

import yaml

from stereogaze.core.errors import InputError


def check_config_files(paths: Iterable[str | Path]) -> None:
    """Raise `InputError` if an existing file is not UTF-8 or YAML, or has a key twice."""
    for path in filter(os.path.isfile, paths):
        content = Path(path).read_bytes()
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line_number = content.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line_number}: not UTF-8; save it as UTF-8") from None
        if text.lstrip().startswith("{"):
            text = text.replace("\t", " ")  # JSON may be indented with tabs, and YAML may not
        try:
            root = yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        except yaml.MarkedYAMLError as error:
            line_number = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{path}, line {line_number}: invalid YAML: {error.problem}") from None
        except yaml.YAMLError:
            raise InputError(f"{path} contains control characters; save it as UTF-8") from None
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} must hold keys and values; write {{}} for the defaults")
        _check_unique_keys(root, path, "", set())


def _check_unique_keys(node: yaml.Node, path: str | Path, prefix: str, visited: set[int]) -> None:
    if id(node) in visited:  # an alias
        return
    visited.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_unique_keys(item, path, prefix, visited)
    elif isinstance(node, yaml.MappingNode):
        line_numbers: dict[str, int] = {}
        for key, value in node.value:
            name, line_number = f"{prefix}{key.value}", key.start_mark.line + 1
            if name in line_numbers:
                raise InputError(
                    f"{path}: config key {name} is set twice, in lines {line_numbers[name]} and "
                    f"{line_number}; merge the two"
                )
            line_numbers[name] = line_number
            _check_unique_keys(value, path, f"{name}.", visited)
