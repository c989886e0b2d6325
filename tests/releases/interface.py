"""What a program written against rigcompile can see, in the form that each release records."""

import inspect

import typer

import rigcompile
from rigcompile._cli.app import app


def signatures():
    """The parameters of every public function and method, without their annotations."""
    found = {}
    for name in rigcompile.__all__:
        value = getattr(rigcompile, name)
        if inspect.isfunction(value):
            found[name] = _parameters(value)
            continue
        found[name] = _parameters(value.__init__)[1:] if name == "Skinner" else []
        for member in [*vars(value), *inspect.get_annotations(value)]:
            if not member.startswith("_"):
                method = getattr(value, member, None)
                found[f"{name}.{member}"] = (
                    _parameters(method)[1:] if inspect.isfunction(method) else []
                )
    return found


def _parameters(function):
    described = []
    for each in inspect.signature(function).parameters.values():
        default = "" if each.default is each.empty else f"={each.default!r}"
        described.append(f"{each.kind.name.lower()} {each.name}{default}")
    return described


def command_line():
    """Each command's arguments and flags. A flag that takes a value ends in `=`."""
    group = typer.main.get_command(app)
    found = {}
    for name, command in group.commands.items():
        found[name] = sorted(
            flag + ("" if getattr(parameter, "is_flag", False) else "=")
            for parameter in command.get_params(typer.Context(command))
            for flag in (*parameter.opts, *parameter.secondary_opts)
        )
    return found


def result_keys(mia, folder):
    """The dotted keys of every result, from inputs that fill each of its lists."""
    options = {"fps": 2, "style": "bones", "ik": [{"tip": "LeftHand", "target": [9, 9, 9]}]}
    built = rigcompile.build(mia, **options)
    chart = built.write(folder / "keys.aff")
    faulty = folder / "faulty.aff"
    text = chart.read_text()
    faulty.write_text(text + "hold(9,5,1);\n" + text[text.index("timinggroup") :])
    results = {
        "describe": rigcompile.load(mia).describe(),
        "build": built.report,
        "explain": rigcompile.explain(mia, **options),
        "check": rigcompile.check(faulty),
        "remove": rigcompile.remove(chart, folder / "removed.aff"),
    }
    return {name: sorted(set(_keys(result))) for name, result in results.items()}


def _keys(value):
    if isinstance(value, list):
        return [key for item in value for key in _keys(item)]
    if isinstance(value, dict):
        return [*value, *(f"{key}.{inner}" for key, item in value.items() for inner in _keys(item))]
    return []
