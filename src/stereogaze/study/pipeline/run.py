"""What the rules of both studies share in one run: paths, and the hashes of input files."""

from dataclasses import dataclass, field

from stereogaze.study.pipeline.file_hashes import FileHashCache


@dataclass(frozen=True)
class RunContext:
    """The results directory and batch size of a run, with the cache of its inputs' hashes."""

    results: str
    batch_size: int
    file_hashes: FileHashCache = field(default_factory=FileHashCache)

    @property
    def logs(self) -> str:
        return f"{self.results}/logs"
