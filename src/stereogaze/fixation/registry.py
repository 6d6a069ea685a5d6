"""The observers by name. The imports are lazy, so listing them loads no numerical library."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from stereogaze.core.errors import InputError
lazy from stereogaze.fixation.models.bayesian.searcher import BayesianObserver
lazy from stereogaze.fixation.models.fitted.observer import FittedObserver
lazy from stereogaze.fixation.models.neural.observer import NeuralObserver
lazy from stereogaze.fixation.protocols import ScanpathModel, Stimulus

# An alias, because `dataclass` would evaluate the annotation and so resolve the lazy import.
type _Factory = Callable[..., ScanpathModel]


@dataclass(frozen=True)
class ObserverEntry:
    """An observer's title, and its factory, which takes a `Stimulus` and `option_names`."""

    title: str
    factory: _Factory
    option_names: tuple[str, ...] = ()

    def select_options(self, **options: Any) -> dict[str, Any]:
        """Return the subset of `options` that the factory accepts."""
        return {name: value for name, value in options.items() if name in self.option_names}


def _create_bayesian_observer(strategy: str, stimulus: Stimulus, **options: Any) -> ScanpathModel:
    return BayesianObserver(stimulus, strategy, **options)


def _create_fitted_observer(stimulus: Stimulus, **options: Any) -> ScanpathModel:
    return FittedObserver(stimulus.image, **options)


def _create_neural_observer(stimulus: Stimulus, **options: Any) -> ScanpathModel:
    return NeuralObserver(stimulus.image, **options)


OBSERVERS = {
    "map": ObserverEntry("MAP", partial(_create_bayesian_observer, "map"), ("recipe", "vision")),
    "elm": ObserverEntry("ELM", partial(_create_bayesian_observer, "elm"), ("recipe", "vision")),
    "nelm": ObserverEntry("nELM", partial(_create_bayesian_observer, "nelm"), ("recipe", "vision")),
    "fitted": ObserverEntry("Fitted", _create_fitted_observer, ("parameters",)),
    "neural": ObserverEntry(
        "Neural", _create_neural_observer, ("parameters", "px_per_degree", "backbone")
    ),
}
DEFAULT_OBSERVERS = ("map", "elm", "nelm", "fitted")
"""The observers that need no optional dependency and no download."""


def create_observer(name: str, stimulus: Stimulus, **options: Any) -> ScanpathModel:
    """Create the observer `name` for `stimulus`. An option that is None takes its default."""
    if name not in OBSERVERS:
        raise InputError(f"observer must be one of {', '.join(OBSERVERS)}; got {name!r}")
    entry = OBSERVERS[name]
    options = {key: value for key, value in options.items() if value is not None}
    if unsupported := [key for key in options if key not in entry.option_names]:
        raise InputError(f"the observer {name} does not accept {' or '.join(unsupported)}")
    return entry.factory(stimulus, **options)
