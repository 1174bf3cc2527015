"""Click options made from the declarations that the config schema also comes from."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import click

from ssfcm.config.analysis import COUNT_OR_AUTO
from ssfcm.config.table import FLAG, LIST, NUMBER, Option


def _count_or_auto(text: str) -> int | str:
    if str(text).casefold() == "auto":
        return "auto"
    if not str(text).isdecimal() or int(text) < 2:
        raise ValueError(f"'{text}' is neither a whole number of at least 2 nor 'auto'.")
    return int(text)


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(f"'{text}' is not a finite number.")
    return float(text)


def _settings(option: Option) -> dict[str, Any]:
    schema = option.schema
    if "enum" in schema:
        choices = {str(choice): choice for choice in schema["enum"]}
        return {"type": click.Choice(list(choices)), "callback": lambda _context, _option, text: choices.get(text)}
    if schema.get("type") == "integer":
        return {"type": click.IntRange(schema["minimum"], schema.get("maximum"))}
    if schema is FLAG:
        return {"is_flag": True}
    if schema is LIST:
        return {"multiple": True}
    return {"type": _count_or_auto if schema is COUNT_OR_AUTO else _finite if schema is NUMBER else str}


def with_options(declared: Iterable[Option], *, show_defaults: bool = True) -> Callable[[Any], Any]:
    """Add a flag for each option. One that is not given arrives as None or (), and the library fills in its default."""

    def decorate(command: Any) -> Any:
        for option in reversed(list(declared)):
            flag = option.name.replace("_", "-")
            flags = f"--{flag}/--no-{flag}" if option.schema is FLAG else f"--{flag}"
            stated = show_defaults and option.default is not None and option.schema is not FLAG
            text = f"{option.help} [default: {option.default}]" if stated else option.help
            command = click.option(flags, metavar=option.metavar, help=text, default=None, **_settings(option))(command)
        return command

    return decorate
