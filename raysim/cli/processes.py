"""A command's options for choosing a process: one for each setting that any process has."""

import ast
import functools
from typing import Any

import click

from estimators.errors import InputError


class ProcessCommand(click.Command):
    """It finds those options when it is used, since loading the processes would slow `raysim --help`."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        own = super().get_params(ctx)
        return [*own[:1], *_options(), *own[1:]]


@functools.cache
def _options() -> list[click.Parameter]:
    from estimators.process.recipes import kinds

    text = f"{', '.join(kinds())}. By default, the one that has the settings given."
    options = {"process": click.Option(["--process"], metavar="NAME", help=text)}
    for kind in kinds().values():
        for name, setting in kind.settings().items():
            flag = _flag(name)
            if name == "weighted":
                options[name] = click.Option([flag], is_flag=True, default=None, help=setting.help)
            else:
                options[name] = click.Option([flag], metavar="X", help=f"{kind.__name__}. {setting.help}")
    return list(options.values())


def process_options(options: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
    """Take the process's options out of a command's: its name, and the settings that are given."""
    from estimators.process.recipes import kinds

    given = {str(option.name): options.pop(str(option.name)) for option in _options()}
    kind = given.pop("process")
    if options["weight_column"] and given["beta"] != "weights":
        given["weighted"] = True
    if given["beta"] == "weights" and given["weighted"]:
        raise InputError("--beta weights and --weighted read the weights in two ways; keep one")
    checks = {name: one.check for each in kinds().values() for name, one in each.settings().items()}
    return kind, {
        name: checks[name](_flag(name), _value(name, text))
        for name, text in given.items()
        if text is not None and text is not False
    }


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _value(name: str, text: Any) -> Any:
    """A number, a word, or one of SciPy's distributions, as in gamma(2, scale=1.5). No code is run."""
    if not isinstance(text, str):
        return text
    if "(" not in text:
        try:
            return float(text)
        except ValueError:
            return text
    from scipy import stats

    families = [
        key
        for key, value in vars(stats).items()
        if isinstance(value, stats.rv_continuous | stats.rv_discrete)
    ]
    if (family := text.partition("(")[0].strip().rpartition(".")[2]) not in families:
        raise InputError(
            f"--{name} is {text!r:.60}; name a distribution of scipy.stats, as in gamma(2, scale=1.5)"
        )
    try:
        call: Any = ast.parse(text.strip(), mode="eval").body
        keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        return getattr(stats, family)(*map(ast.literal_eval, call.args), **keywords)
    except (SyntaxError, ValueError, TypeError, AttributeError):
        shapes = getattr(stats, family).shapes
        raise InputError(
            f"--{name} is {text!r:.60}; give numbers for "
            f"{family}({shapes + ', ' if shapes else ''}loc=0, scale=1)"
        ) from None
