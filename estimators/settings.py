"""Parts of a study whose fields are named settings, which a sweep or a command can set by name."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from estimators.names import name_of

Check = Callable[[str, Any], Any]
"""From a name and a value to the value as it is used, or an `InputError`. It accepts its own results."""


class Setting(NamedTuple):
    check: Check
    default: Any
    """`...` if the setting must be given."""
    title: str
    """What a figure calls it."""
    help: str


def setting(check: Check, default: Any = ..., *, title: str, help: str, **options: Any) -> Any:
    """A field of a `Configurable`. `options` are those of `dataclasses.field`."""
    return dataclasses.field(
        default=dataclasses.MISSING if default is ... else default,
        metadata={"setting": Setting(check, default, title, help)},
        **options,
    )


def optional(check: Check) -> Check:
    """The same check for a setting that may be None."""
    return functools.partial(_unless_none, check)


def _unless_none(check: Check, name: str, value: Any) -> Any:
    return None if value is None else check(name, value)


class Configurable:
    """The base of a frozen dataclass with `setting` fields. Each is checked when an instance is made."""

    @classmethod
    @functools.cache
    def settings(cls) -> dict[str, Setting]:
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        return {field.name: field.metadata["setting"] for field in fields if field.metadata}

    def __post_init__(self) -> None:
        values = vars(self)
        values.update({name: one.check(name, values[name]) for name, one in self.settings().items()})

    def __repr__(self) -> str:
        return call_text(type(self).__name__, self.chosen())

    def chosen(self) -> dict[str, Any]:
        """The settings that are not at their default."""
        values = vars(self)
        return {name: values[name] for name, one in self.settings().items() if values[name] != one.default}


def call_text(name: str, settings: dict[str, Any]) -> str:
    """As in `Epidemic(rate=2, latent=gamma(3))`."""
    items = [f"{key}={name_of(value).removesuffix('.0')}" for key, value in settings.items()]
    return f"{name}({', '.join(items)})" if items else name
