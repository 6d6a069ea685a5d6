"""Records that jobs exchange as JSON files."""

from pathlib import Path
from typing import Self

from stereogaze.io.atomic import read_json, write_json


class JsonRecord:
    """The base of a dataclass whose fields are plain values."""

    @classmethod
    def read(cls, path: str | Path) -> Self:
        return cls(**read_json(path))

    def write(self, path: str | Path) -> None:
        write_json(path, vars(self))
