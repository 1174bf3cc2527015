"""The config, checked against its schema. Each fault gets one message that says where it is and what to write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from ssfcm.config.analysis import ANALYSIS_SCHEMA
from ssfcm.config.table import TABLE_SCHEMA
from ssfcm.errors import InputError, listing, unknown_name

_SECTIONS = ("datasets", "learners", "clusterers", "studies", "analyses", "figures")
_TYPES = {
    "array": "a list, such as [a, b]",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "nothing",
    "number": "a number",
    "object": "a set of `key: value` lines",
    "string": "text",
}
_BOUNDS = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "above", "exclusiveMaximum": "below"}


def check_config(config: Mapping[str, Any], schema_file: Path) -> dict[str, Any]:
    """The config with every section present, or an InputError for its first fault."""
    schema = yaml.safe_load(schema_file.read_text(encoding="utf-8"))
    schema["properties"]["datasets"]["additionalProperties"] = TABLE_SCHEMA
    schema["properties"]["analyses"]["additionalProperties"] = ANALYSIS_SCHEMA
    checked = _with_numbers(config, schema)
    # A misspelt key also leaves a required one missing, and the misspelling is the cause.
    faults = Draft202012Validator(schema).iter_errors(checked)
    fault = min(faults, key=lambda error: error.validator != "additionalProperties", default=None)
    if fault is not None:
        raise config_error(".".join(str(key) for key in fault.absolute_path if isinstance(key, str)), _explain(fault))
    return {"seed": 0, "mirror": None, **checked, **{section: checked.get(section) or {} for section in _SECTIONS}}


def config_error(place: str, message: str) -> InputError:
    return InputError(f"In the config{', at ' + place if place else ''}: {message}")


def _with_numbers(value: Any, schema: Mapping[str, Any]) -> Any:
    """A plain copy in which text is read as YAML where no text may stand: nested --config values arrive as text."""
    if isinstance(value, Mapping):
        others = schema.get("additionalProperties") or {}
        return {key: _with_numbers(item, schema.get("properties", {}).get(key, others)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_numbers(item, schema.get("items", {})) for item in value]
    if isinstance(value, str) and not Draft202012Validator(_without_references(schema)).is_valid(value):
        try:
            scalar = yaml.safe_load(value)
        except yaml.YAMLError:
            return value
        value = scalar if isinstance(scalar, bool | int | float) else value
    if value != value:
        return "nan"  # as a number it would pass every bound
    # The schema lets 5.0 pass as a whole number, and range() would not.
    return int(value) if isinstance(value, float) and value.is_integer() and "integer" in str(schema) else value


def _without_references(schema: Mapping[str, Any]) -> dict[str, Any]:
    return {key: rule for key, rule in schema.items() if key != "$ref"}


def _explain(fault: ValidationError) -> str:
    schema: Any = fault.schema
    value: Any = fault.instance
    rule: Any = fault.validator_value
    match str(fault.validator):
        case "additionalProperties":
            unknown = next(key for key in value if key not in schema["properties"])
            return unknown_name("key", unknown, schema["properties"])
        case "required":
            return f"Add the key '{next(key for key in rule if key not in value)}'."
        case "enum":
            return unknown_name("value", value, rule)
        case "uniqueItems":
            return f"{listing(dict.fromkeys(str(item) for item in value if value.count(item) > 1))} is listed twice."
        case "minItems":
            return "The list is empty. Give it an entry."
    return f"{value!r} is not allowed. Give {_expected(schema)}."


def _expected(schema: Mapping[str, Any]) -> str:
    if "expected" in schema:
        return str(schema["expected"])
    if "anyOf" in schema:
        return " or ".join(_expected(option) for option in schema["anyOf"])
    if "const" in schema:
        return str(schema["const"])
    types = schema.get("type", [])
    kinds = " or ".join(_TYPES[name] for name in ([types] if isinstance(types, str) else types))
    bounds = " and ".join(f"{words} {schema[key]}" for key, words in _BOUNDS.items() if key in schema)
    return f"{kinds}, {bounds}" if bounds else kinds
