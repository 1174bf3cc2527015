"""Click options made from the same typed settings as the config's keys."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, get_origin

import click
from pydantic import ValidationError

from ssfcm.config.base import Settings, choices, first_fault


def with_options(*groups: type[Settings], without: Collection[str] = ()) -> Callable[[Any], Any]:
    """Add a flag for each field. One that is not given arrives as None or (), and the settings fill in its default."""
    options = [_option(group, name) for group in groups for name in group.model_fields if name not in without]

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _option(group: type[Settings], name: str) -> Callable[[Any], Any]:
    field, flag = group.model_fields[name], name.replace("_", "-")
    if field.annotation is bool:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=field.description)
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    default = "" if field.default in (None, []) else f" [default: {field.default}]"
    return click.option(
        f"--{flag}",
        metavar=extra.get("metavar") or f"[{'|'.join(map(str, choices(field.annotation)))}]",
        help=f"{field.description}{default}",
        multiple=get_origin(field.annotation) is list,
        callback=partial(_checked, group, name),
    )


def _checked(
    group: type[Settings], name: str, _context: click.Context, _option: click.Parameter, value: object
) -> object:
    try:
        group.model_validate({name: value})
    except ValidationError as error:
        raise click.BadParameter(first_fault(error)[1]) from None
    return value
