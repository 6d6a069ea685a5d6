"""Image size and file paths of the built-in data set, which planning needs before rendering."""

from stereogaze.datasets.pairs import Pair

WIDTH, HEIGHT = 480, 270
SETTING_COUNT = 5
"""Number of convergence settings per scene."""


def list_scene_pairs(directory: str, scene_index: int) -> list[Pair]:
    """List the pairs of one scene, from its nearest to its farthest convergence setting."""
    scene = f"scene{scene_index:02d}"
    pair_ids = (f"{scene}_{setting_index}" for setting_index in range(SETTING_COUNT))
    stems = {pair_id: f"{directory}/{pair_id}" for pair_id in pair_ids}
    return [
        Pair(pair_id, scene, f"{stem}_left.png", f"{stem}_right.png", f"{stem}_truth.npy")
        for pair_id, stem in stems.items()
    ]
