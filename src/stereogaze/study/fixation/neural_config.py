"""The section of the configuration that trains the neural observer."""

from pydantic import Field, field_validator

from stereogaze.study.fixation.recording_config import RecordingConfig
from stereogaze.study.pipeline.config import ConfigSection, MethodName, PathText, PositiveNumber

PEOPLE = "people"
"""The name of the data set of `fixation.people`."""


class TrainingSetConfig(RecordingConfig):
    """An eye-tracking data set, with the keys of fixation.people for its format."""

    images: PathText = Field(description="The directory of the stimuli.")
    fixations: PathText = Field(description="The fixation file.")
    px_per_degree: PositiveNumber = Field(description="Image pixels per degree of visual angle.")


class NeuralConfig(ConfigSection):
    """The neural observer, which needs the extra neural."""

    enabled: bool = Field(
        default=False,
        description="Train it on fixation.people and score it there. Any of datasets implies this.",
    )
    datasets: dict[MethodName, TrainingSetConfig] = Field(
        default={},
        description="Further data sets to train on, by name, each with images, fixations, "
        "px_per_degree and any format key of fixation.people. They share its number of folds.",
        examples=[
            {"mit": {"images": "mit/images", "fixations": "mit/fixations.csv", "px_per_degree": 35}}
        ],
    )
    backbone: PathText | None = Field(
        default=None,
        description="A directory with the model.safetensors of facebook/dinov2-small, in place of "
        "the download.",
    )

    @field_validator("datasets")
    @classmethod
    def _check_names(cls, datasets: dict[str, TrainingSetConfig]) -> dict[str, TrainingSetConfig]:
        names = [PEOPLE, *(name.lower() for name in datasets)]
        if len(set(names)) < len(names):
            raise ValueError(f"names must differ from each other and from {PEOPLE}, ignoring case")
        return datasets

    @property
    def is_active(self) -> bool:
        return self.enabled or bool(self.datasets)
