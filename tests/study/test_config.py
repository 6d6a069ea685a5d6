import re

import jsonschema
import pytest
import yaml
from running import ROOT

from stereogaze.core.errors import InputError
from stereogaze.study.config import Config
from stereogaze.study.config_reference import generate_files

DEFAULT_CONFIG = yaml.safe_load((ROOT / "config/config.yaml").read_text())


def test_commented_config_lists_every_default():
    assert Config().model_dump(mode="json") == DEFAULT_CONFIG


def test_generated_files_are_current():
    for path, content in generate_files().items():
        assert (ROOT / path).read_text("utf-8") == content, f"run `make settings` to update {path}"


def test_schema_accepts_the_default_config_and_enforces_bounds():
    schema = yaml.safe_load(generate_files()["workflow/schemas/config.schema.yaml"])
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid(DEFAULT_CONFIG)
    # pydantic writes its own keywords where a bound follows a validator inside a union.
    assert not re.search(r"'(ge|gt|le|lt)':", repr(schema))
    for config in ({"batch_size": 0}, {"dataset": {"width_px": 3}}, {"evaluation": {"split": 3}}):
        assert not validator.is_valid(config)


def test_command_line_strings_are_parsed():
    strings = {
        "evaluation": {"splits": "20", "gamma": ["1e-3"]},
        "dataset": {"manifest": "null"},
        "fixation": {"response": {"equalise": "false"}},
    }
    values = {
        "evaluation": {"splits": 20, "gamma": [0.001]},
        "display": None,
        "features": {"custom": None},
        "fixation": {"response": {"equalise": False}},
    }
    assert Config.parse_mapping(strings) == Config.parse_mapping(values) != Config()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"batch_size": True}, "batch_size: must be a number; got True"),
        ({"batch_size": 2.5}, "batch_size: must be a valid integer"),
        ({"results": "./"}, "results: must not be the working directory"),
        ({"results": "a{b}"}, "results: must not contain braces"),
        ({"figures": {"pairs": [7]}}, "figures.pairs: must be a valid string; got 7"),
        ({"disparity": {"algorithms": ["sgm", "sgm"]}}, "algorithms: 'sgm' is listed twice"),
        ({"fixation": {"vision": {"floor": 6}}}, "fixation.vision.floor: must be below peak"),
    ],
)
def test_invalid_value_is_reported_with_its_key(config, message):
    with pytest.raises(InputError, match=message):
        Config.parse_mapping(config)
