"""Hashes of values and of code, from which the workflow detects changes."""

import functools
import hashlib
import importlib.machinery
import importlib.util
import json
import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import stereogaze
from stereogaze.core.errors import InputError
from stereogaze.study.pipeline.verification import PlannedFile

_IMPORT = re.compile(
    r"^[ \t]*(?:lazy[ \t]+)?(?:from[ \t]+([\w.]+)[ \t]+)?"
    r"import[ \t]+(\([^)]*\)|(?:\\\r?\n|[^\n#;])+)",
    re.MULTILINE,
)
_INSTALL_DIRECTORIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_PACKAGE = stereogaze.__name__
_OUTSIDE_LIBRARY = ("_project", "cli", "plotting", "study")  # no public function reaches these


class _SourceFile(NamedTuple):
    checksum: str
    imports: tuple[str, ...]
    files: tuple[PlannedFile, ...]


class CodeSnapshot(NamedTuple):
    """The hash of some code, and the source and data files that it covers."""

    checksum: str
    files: tuple[PlannedFile, ...]


def hash_value(value: object) -> str:
    """Return a short hash of JSON-serialisable data, independent of the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def check_module_exists(module: str) -> None:
    """Raise `InputError` unless `module` can be found, without importing it."""
    if not _find_module(module):
        raise InputError(f"no module {module} is installed or in a directory of python_path")


def hash_code(*entry_points: str | Path) -> str:
    """Return the checksum of `snapshot_code`."""
    return snapshot_code(*entry_points).checksum


def snapshot_code(*entry_points: str | Path) -> CodeSnapshot:
    """Hash all the code that scripts (paths) and modules (names) can reach through imports.

    The hash covers the sources of this package, of a named module's own package and of anything
    that is not installed, with the data files beside them that they name, and the version of every
    installed distribution that those sources import. Nothing is imported, and a process reads
    each file once.
    """
    modules = [entry for entry in entry_points if isinstance(entry, str)]
    for module in modules:
        check_module_exists(module)
    source_packages = {_PACKAGE, *(module.partition(".")[0] for module in modules)}
    scripts = {e.name: _read_source(e, "") for e in entry_points if isinstance(e, Path)}
    checksums = {name: script.checksum for name, script in scripts.items()}
    pending = [*modules, *(name for script in scripts.values() for name in script.imports)]
    files = [*script.files for script in scripts.values()]
    visited = {_PACKAGE}
    while pending:
        name = pending.pop()
        package = name.partition(".")[0]
        if name in visited or package in sys.stdlib_module_names:
            continue
        visited.add(name)
        spec = _find_module(name)
        if not (spec and spec.origin):
            continue
        if package not in source_packages and spec.origin.startswith(_INSTALL_DIRECTORIES):
            checksums[package] = _get_installed_version(package)
            continue
        source = _read_source(Path(spec.origin), spec.parent)
        checksums[name] = source.checksum
        files += source.files
        pending += [*source.imports, name.rpartition(".")[0] or name]
        if package != _PACKAGE and any(i.partition(".")[0] == _PACKAGE for i in source.imports):
            # A user's code selects matchers and observers by name, which no import shows.
            pending += _list_library_modules()
    return CodeSnapshot(hash_value(checksums), tuple(files))


@functools.cache
def _list_library_modules() -> list[str]:
    root = Path(stereogaze.__file__).parent
    paths = (path.relative_to(root).with_suffix("").parts for path in root.rglob("[!_]*.py"))
    return [".".join((_PACKAGE, *parts)) for parts in paths if parts[0] not in _OUTSIDE_LIBRARY]


@functools.cache
def _get_installed_version(package: str) -> str:
    """Return the names and versions of the distributions that install the import name `package`.

    `importlib.metadata.packages_distributions` would double the time of an idle run.
    """
    prefixes = f"\n{package}/".encode(), f"\n{package}.".encode()
    records = _read_installation_records().items()
    return " ".join(name for name, files in records if any(p in files for p in prefixes))


@functools.cache
def _read_installation_records() -> dict[str, bytes]:
    """Return the list of installed files of each distribution, by `NAME-VERSION`."""
    paths = {p for root in _INSTALL_DIRECTORIES for p in Path(root).glob("*.dist-info/RECORD")}
    return {path.parent.stem: b"\n" + path.read_bytes() for path in sorted(paths)}


@functools.cache
def _find_module(name: str) -> importlib.machinery.ModuleSpec | None:
    """Like `importlib.util.find_spec`, but without executing the parent packages."""
    parent = name.rpartition(".")[0]
    if not parent:
        try:
            return importlib.util.find_spec(name)
        except ValueError:
            return None
    package = _find_module(parent)
    directories = package and package.submodule_search_locations
    if not directories:
        return None
    # By its last part alone: a namespace package would look for its parent in sys.modules.
    spec = importlib.machinery.PathFinder.find_spec(name.rpartition(".")[2], list(directories))
    if spec:
        if spec.submodule_search_locations is not None:
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        spec.name = name
    return spec


@functools.cache
def _read_source(path: Path, package: str) -> _SourceFile:
    """Hash a source file with the data files that it names, and list the modules it may import."""
    source = path.read_bytes()
    contents = {path: source}
    for data_file in _list_data_files(path.parent) if package else ():
        if data_file.name.encode() in source:
            contents[data_file] = data_file.read_bytes()
    files = tuple(PlannedFile(str(p), hashlib.sha256(b).hexdigest()) for p, b in contents.items())
    imports = tuple(_parse_imports(source.decode(errors="replace"), package))
    return _SourceFile(" ".join(file.sha256 for file in files), imports, files)


@functools.cache
def _list_data_files(directory: Path) -> list[Path]:
    paths = [*directory.iterdir(), *directory.glob("[!_.]*/*")]
    return sorted(p for p in paths if p.suffix not in ("", ".py", ".md") and p.is_file())


def _parse_imports(source: str, package: str) -> Iterator[str]:
    """Use a pattern, not `ast`: parsing the whole package would double the time of an idle run."""
    for base, name_list in _IMPORT.findall(source):
        names = re.findall(r"(?:^|[(,])[\s\\]*([A-Za-z_][\w.]*)", re.sub("#.*", "", name_list))
        if base.startswith("."):
            try:
                base = importlib.util.resolve_name(base, package)
            except ImportError:
                continue
        yield from [base, *(f"{base}.{name}" for name in names)] if base else names
