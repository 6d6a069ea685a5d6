"""The params of a rule: its script's arguments, and the fingerprint that decides on a rerun.

Snakemake compares only plain values with those of the last run, and misses an edit to an imported
module. So it gets one string to compare, and the arguments travel in an object that it ignores.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

from stereogaze.study.pipeline.fingerprints import CodeSnapshot, hash_value, snapshot_code
from stereogaze.study.pipeline.job import JobArguments
from stereogaze.study.pipeline.verification import PlannedFile, find_planned_files
from stereogaze.study.project import ROOT

type Arguments = Mapping[str, object]


@dataclasses.dataclass(frozen=True)
class TrackedBy:
    """An argument whose fingerprint is that of `key`, such as a path with its file's hash."""

    value: object
    key: object


@dataclasses.dataclass(frozen=True)
class Plugins:
    """An argument that names functions, as `module:function`, which the job imports at run time."""

    value: object
    functions: tuple[str, ...]


def _convert_to_plain(value: object) -> object:
    """Return `value` as JSON-serialisable data. The order of a mapping counts."""
    match value:
        case TrackedBy():
            return _convert_to_plain(value.key)
        case Plugins():
            return _convert_to_plain(value.value)
        case Mapping():
            return [[str(key), _convert_to_plain(item)] for key, item in value.items()]
        case list() | tuple():
            return [_convert_to_plain(item) for item in value]
        case _ if dataclasses.is_dataclass(value):
            return _convert_to_plain(vars(value))
    return value


def _list_texts(value: object) -> Iterator[str]:
    """Yield every string in `value`, including both the value and the key of a `TrackedBy`."""
    match value:
        case str() | PurePath():
            yield str(value)
        case Mapping():
            yield from _list_texts(list(value.items()))
        case list() | tuple():
            yield from (*_list_texts(item) for item in value)
        case _ if dataclasses.is_dataclass(value):
            yield from _list_texts(vars(value))


def _list_plugin_modules(arguments: Arguments) -> Iterator[str]:
    for value in arguments.values():
        if isinstance(value, Plugins):
            yield from (function.partition(":")[0] for function in value.functions)


@functools.cache
def _snapshot_script(script: str, *modules: str) -> CodeSnapshot:
    return snapshot_code(ROOT / "scripts" / f"{script}.py", *modules)


def compute_fingerprint(script: str, arguments: Arguments) -> str:
    """Hash `scripts/<script>.py`, all the code that it reaches, and `arguments`."""
    code_hash = _snapshot_script(script, *_list_plugin_modules(arguments)).checksum
    return hash_value([code_hash, _convert_to_plain(arguments)])


def list_planned_files(script: str, arguments: Arguments) -> list[PlannedFile]:
    """Return the code of a job, and the users' files that `arguments` name by path or by hash."""
    code = _snapshot_script(script, *_list_plugin_modules(arguments))
    return [*code.files, *find_planned_files(_list_texts(arguments))]


def create_params(
    script: str, get_arguments: Callable[[Any], Arguments] | None = None, /, **arguments: object
) -> dict[str, Callable[[Any], object]]:
    """Return the `fingerprint` and `arguments` params of the rule that runs `script`.

    `get_arguments` adds the arguments that depend on the job's wildcards. Arguments are plain
    values, tuples and dataclasses, and must hold all that can change the job's result and nothing
    else. `run_job` hands them to the script without their `TrackedBy` or `Plugins` wrapper.
    """

    def collect_arguments(wildcards: Any) -> Arguments:
        return {**arguments, **(get_arguments(wildcards) if get_arguments else {})}

    def create_job_arguments(wildcards: Any) -> JobArguments:
        wrapped = collect_arguments(wildcards)
        values = {
            name: value.value if isinstance(value, TrackedBy | Plugins) else value
            for name, value in wrapped.items()
        }
        return JobArguments(values, lambda: list_planned_files(script, wrapped))

    return {
        "fingerprint": lambda wildcards: compute_fingerprint(script, collect_arguments(wildcards)),
        "arguments": create_job_arguments,
    }
