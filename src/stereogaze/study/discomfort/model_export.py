"""The job that writes the model files."""

from collections.abc import Sequence

from stereogaze.prediction.model_file import ModelSpecification, write_model
from stereogaze.study.discomfort.records import ModelEvaluation


def save_models(
    evaluation_paths: Sequence[str],
    model_paths: Sequence[str],
    *,
    specifications: Sequence[ModelSpecification],
) -> None:
    """Write each model's regression with the specification of its features."""
    for source, target, specification in zip(
        evaluation_paths, model_paths, specifications, strict=True
    ):
        evaluation = ModelEvaluation.read(source)
        srocc = evaluation.splits["srocc"]
        write_model(
            target,
            specification,
            features=evaluation.features,
            regression=evaluation.regression,
            pair_count=len(evaluation.predicted),
            srocc_mean=sum(srocc) / len(srocc),
        )
