"""What all settings share. Each fault gets one message that says where it is and what to write."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from ssfcm.utils.errors import InputError, listing, unknown_name

_KINDS = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a set of `key: value` lines",
    "list_type": "a list, such as [a, b]",
    "model_type": "a set of `key: value` lines",
    "string_type": "text",
}


class Settings(BaseModel):
    """Values that have been checked, and cannot change."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def parse(cls, values: object) -> Self:
        """The settings, or an InputError for the first fault in `values`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise config_error(*first_fault(error)) from None

    def plain(self) -> dict[str, Any]:
        """The values as a config would give them, which `parse` reads back."""
        return self.model_dump(by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, values: object) -> object:
        # Checked first: a misspelt key also leaves a required one missing, and the misspelling is the cause.
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, Mapping) else ():
            if key not in keys:
                raise ValueError(unknown_name("key", key, keys))
        return values

    @field_validator("*", mode="before")
    @classmethod
    def _suggest_choices(cls, value: object, info: ValidationInfo) -> object:
        by_text = _choices_by_text(cls, str(info.field_name))
        if value is None or not by_text:
            return value
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if str(value) not in by_text:
            raise ValueError(unknown_name("value", value, by_text))
        return by_text[str(value)]  # values from a command line arrive as text


@cache
def _choices_by_text(kind: type[BaseModel], field: str) -> dict[str, object]:
    return {str(choice): choice for choice in choices(kind.model_fields[field].annotation)}


def choices(annotation: Any) -> tuple[object, ...]:
    """The values of a `Literal`, which may be optional. Any other type has none."""
    parts = [part for part in get_args(annotation) if part is not type(None)]
    if get_origin(annotation) is Literal:
        return tuple(parts)
    is_optional = len(parts) == 1 and len(get_args(annotation)) == 2
    return choices(parts[0]) if is_optional else ()


def config_error(place: str, message: str) -> InputError:
    return InputError(f"In the config{', at ' + place if place else ''}: {message}")


def first_fault(error: ValidationError) -> tuple[str, str]:
    """The dotted keys that lead to the fault, and a message."""
    fault = error.errors()[0]
    keys = [key for key in fault["loc"] if isinstance(key, str) and key != "[key]"]
    if fault["type"] == "missing":
        return ".".join(keys[:-1]), f"Add the key '{keys[-1]}'."
    if fault["type"] == "value_error":
        return ".".join(keys), str(fault["ctx"]["error"])
    advice = f"Give {_KINDS[fault['type']]}" if fault["type"] in _KINDS else fault["msg"]
    return ".".join(keys), f"{fault['input']!r} is not allowed. {advice}."


def expecting(words: str) -> WrapValidator:
    """Say in these words what a value must be, in place of the several ways in which it can fail."""

    def validate(value: object, check: ValidatorFunctionWrapHandler) -> object:
        try:
            if not isinstance(value, bool):  # YAML's yes and no would pass for 1 and 0
                return check(value)
        except ValidationError:
            pass
        raise ValueError(f"{value!r} is not allowed. Give {words}.")

    return WrapValidator(validate)


def _distinct(items: list[object]) -> list[object]:
    if twice := [str(item) for item in items if items.count(item) > 1]:
        raise ValueError(f"{listing(dict.fromkeys(twice))} is listed twice.")
    return items


def _not_empty(items: list[object]) -> list[object]:
    if not items:
        raise ValueError("The list is empty. Give it an entry.")
    return items


def _number_as_text(value: object) -> object:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _as_list(value: object) -> object:
    return value if value is None or isinstance(value, list | tuple) else [value]


DISTINCT = AfterValidator(_distinct)
NOT_EMPTY = AfterValidator(_not_empty)
ONE_OR_MORE = BeforeValidator(_as_list, json_schema_input_type=list[str | float] | str | float)

Count = Annotated[int, Field(ge=1), expecting("a whole number, at least 1")]
Seed = Annotated[int, Field(ge=0, lt=2**32), expecting(f"a whole number, at least 0 and at most {2**32 - 1}")]
Number = Annotated[float, Field(allow_inf_nan=False), expecting("a finite number")]
Word = Annotated[
    str, BeforeValidator(_number_as_text, json_schema_input_type=str | float)
]  # YAML reads a name such as 2024 as a number
Names = Annotated[list[str], DISTINCT, NOT_EMPTY]
Scaling = Literal["none", "standard", "minmax"]
Kinds = Literal["labels", "pairs", "both"]  # of side information
