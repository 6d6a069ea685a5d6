"""The formats of `stereogaze import`. A converter's module is imported only when it runs."""

from typing import NamedTuple


class Importer(NamedTuple):
    """A converter, a line for the command's help, and the workflow target that uses its output.

    `function` is `module:function` within this package, with the signature
    `(source: Path, output_directory: Path) -> ImportedDataset`. It writes its tables and images to
    `output_directory`, a temporary directory, so it must refer to them by relative paths. `source`
    is an absolute path.
    """

    function: str
    description: str
    target: str


IMPORTERS = {
    "live3d-phase1": Importer(
        "live3d:import_phase1", "LIVE 3D phase I, with people's quality ratings", "discomfort"
    ),
    "live3d-phase2": Importer(
        "live3d:import_phase2", "LIVE 3D phase II, with people's quality ratings", "discomfort"
    ),
    "middlebury": Importer(
        "middlebury:import_scenes", "Middlebury scenes, cut into model-labelled pairs", "discomfort"
    ),
    "osie": Importer("osie:import_osie", "OSIE, with people's scanpaths", "fixation"),
    "fixatons": Importer(
        "fixatons:import_fixatons", "a set of FixaTons, such as MIT1003", "fixation"
    ),
    "cat2000": Importer("cat2000:import_cat2000", "CAT2000, with people's fixations", "fixation"),
}
