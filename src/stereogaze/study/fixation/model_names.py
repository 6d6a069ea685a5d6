"""The titles and descriptions of the models that are scored against eye movements."""

from typing import NamedTuple

from stereogaze.fixation.metrics.names import BASELINE, CEILING, HISTORY_SUFFIX


class ModelText(NamedTuple):
    """A model's title in figures, and its description in tables."""

    title: str
    description: str


BUILT_IN_MODELS = {
    BASELINE: ModelText("Centre bias", "Where people look in other images"),
    "spectral_residual": ModelText("Spectral residual", "Hou and Zhang 2007"),
    "response": ModelText("Response map", "The paper's response map"),
    "map": ModelText("MAP", "The paper's MAP observer"),
    "elm": ModelText("ELM", "The paper's ELM observer"),
    "nelm": ModelText("nELM", "The paper's nELM observer"),
    "fitted": ModelText("Fitted", "Refitted, on other images"),
    "shipped": ModelText("Fitted, as shipped", "Fitted, as shipped"),
    "neural": ModelText("Neural", "Neural, trained on other images"),
    CEILING: ModelText("People", "The other people"),
}
"""In table order. Users' models precede the last."""


def get_model_title(name: str) -> str:
    """Return the title of a built-in model, or the name of a user's."""
    if name.endswith(HISTORY_SUFFIX):
        return f"{get_model_title(name.removesuffix(HISTORY_SUFFIX))}, with history"
    return BUILT_IN_MODELS[name].title if name in BUILT_IN_MODELS else name
