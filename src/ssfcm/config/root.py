"""The whole config. `python -m ssfcm.config.root` prints its schema."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BeforeValidator, Field

from ssfcm.config.analysis import AnalysisEntry
from ssfcm.config.base import Seed, Settings, expecting
from ssfcm.config.figures import FigureStyle
from ssfcm.config.method import ClustererEntry, LearnerEntry
from ssfcm.config.study import StudyEntry
from ssfcm.config.table import DatasetEntry
from ssfcm.utils.errors import InputError

Name = Annotated[
    str,
    Field(pattern=r"^[^\W_][\w.-]*$"),
    expecting("a name of letters, digits, _, . and -, that starts with a letter or digit (quote a number)"),
]
MAY_BE_BLANK = BeforeValidator(lambda section: {} if section is None else section)


class Config(Settings):
    """The configuration of ssfcm."""

    version: Literal[1] = Field(default=1, description="The format of this file.")
    seed: Seed = Field(default=0, description="The seed of every draw and fit.")
    mirror: str | None = Field(default=None, description="A folder or base URL that is tried before the internet.")
    datasets: Annotated[dict[Name, DatasetEntry], MAY_BE_BLANK] = {}
    learners: Annotated[dict[Name, LearnerEntry], MAY_BE_BLANK] = {}
    clusterers: Annotated[dict[Name, ClustererEntry], MAY_BE_BLANK] = {}
    studies: Annotated[dict[Name, StudyEntry], MAY_BE_BLANK] = {}
    analyses: Annotated[dict[Name, AnalysisEntry], MAY_BE_BLANK] = {}
    figures: Annotated[FigureStyle, MAY_BE_BLANK] = Field(default_factory=FigureStyle)


@cache
def built_in_config() -> Config:
    """The built-in studies, and the variants of methods that they use."""
    return Config.parse(read_yaml(Path(__file__).with_name("builtin.yaml")))


class _NoRepeatedKeys(yaml.SafeLoader):
    """PyYAML would keep the last of two equal keys, and drop the first in silence."""

    def compose_mapping_node(self, anchor: str) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        first_lines: dict[str, int] = {}
        for key, _ in node.value:
            text = str(key.value)
            if text in first_lines and text != "<<":
                problem = f"the key '{text}' is already given in line {first_lines[text]}"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            first_lines[text] = key.start_mark.line + 1
        return node


def read_yaml(path: Path) -> object:
    """The values in a config file, or an InputError that names the line at fault."""
    try:
        return yaml.load(path.read_bytes(), _NoRepeatedKeys) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        cause = "a tab stands where YAML allows only spaces" if r"'\t'" in str(error.problem) else error.problem
        raise InputError(f"In {path}, line {line}: {cause}. Correct that line.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not readable as YAML ({error}). Save it as UTF-8 text.") from error


if __name__ == "__main__":
    print("# Made by `python -m ssfcm.config.root` from the models in src/ssfcm/config.")
    print(yaml.safe_dump(Config.model_json_schema(), sort_keys=False, width=120), end="")
