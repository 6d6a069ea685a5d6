"""The job that provides each pair's score."""

from stereogaze.core.display import Display
from stereogaze.datasets.synthetic.labels import label_synthetic_pairs
from stereogaze.study.discomfort.records import Scores


def simulate_scores(directory: str, *, display: Display, scene_count: int, seed: int) -> Scores:
    """Compute the model-labelled scores of the built-in pairs in `directory`."""
    pairs, mos = zip(*label_synthetic_pairs(directory, display, scene_count, seed), strict=True)
    return Scores([pair.id for pair in pairs], [pair.scene for pair in pairs], list(mos))
