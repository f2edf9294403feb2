"""A formula's text as a checked tree. Nothing in it is ever run as Python."""

import ast
import math
import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from engine.errors import LacunaError
from engine.table.calculators import CALCULATORS
from engine.words import counted, listed

VISITS = ("previous", "first", "last")
CURRENT_AGE = "current_age"  # of an age at entry: its first value, and the years since
# Each function's fewest and most arguments.
FUNCTIONS = {
    "if": (3, 3),
    "round": (1, 2),
    **dict.fromkeys(("abs", "sqrt", "exp", "ln", "log10", "floor", "ceiling"), (1, 1)),
    **dict.fromkeys(("min", "max", "sum", "mean"), (2, math.inf)),
    **dict.fromkeys((*VISITS, CURRENT_AGE), (1, 1)),
    **{key: (len(one.inputs) - one.age_is_optional, len(one.inputs)) for key, one in CALCULATORS.items()},
}
_MOST_TOKENS = 250  # keeps the tree shallow enough to walk by recursion
_WORDS = ("and", "or", "not")
_SPELLINGS = {"^": "**", "=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "×": "*", "÷": "/", "−": "-", ";": ","}
_BARE_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"""(?P<quoted>`(?:[^`]|``)+`)
    | (?P<text>"[^"]*"|'[^']*'|“[^”]*”)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<word>(?i:{"|".join(_WORDS)})(?![\w.]))
    | (?P<function>{_BARE_NAME}(?=\s*\())
    | (?P<name>{_BARE_NAME})
    | (?P<sign>\*\*|[<>=!]=|<>|[-+*/^()<>=,;≠≤≥×÷−])
    | (?P<stray>\S)""",
    re.VERBOSE,
)
_ALLOWED = (
    *(ast.Constant, ast.Name, ast.Load, ast.Call, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UAdd, ast.USub, ast.Not, ast.And, ast.Or),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)
_UNFINISHED = "The formula cannot be read: check its brackets and signs, and put names with spaces between `backticks`."


@dataclass(frozen=True)
class Formula:
    tree: ast.expr  # a `Name` holds the name of a column or, in a `Call`, a key of FUNCTIONS
    names: tuple[str, ...]  # of the columns that it reads

    @cached_property
    def calculators(self) -> set[str]:
        return {function for function, _ in self._calls() if function in CALCULATORS}

    @cached_property
    def visits(self) -> list[tuple[str, str]]:
        """Each of VISITS that it calls, and CURRENT_AGE, with the argument."""
        return [
            (function, ast.unparse(first)) for function, first in self._calls() if function in (*VISITS, CURRENT_AGE)
        ]

    def _calls(self) -> list[tuple[str, ast.expr]]:
        return [(ast.unparse(node.func), node.args[0]) for node in ast.walk(self.tree) if isinstance(node, ast.Call)]

    @property
    def is_boolean(self) -> bool:
        """Whether it gives only 1 for yes and 0 for no."""
        return isinstance(self.tree, ast.Compare | ast.BoolOp) or isinstance(getattr(self.tree, "op", None), ast.Not)


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    tokens = list(_TOKEN.finditer(text.strip().removeprefix("=")))
    if not tokens:
        raise LacunaError("Write a formula, such as weight / (height / 100) ^ 2.")
    if len(tokens) > _MOST_TOKENS:
        raise LacunaError("The formula is too long: compute a part of it in a column of its own.")
    # Python's parser sees only numbers, signs and placeholders, never the user's words.
    source = " ".join(_as_python(token, position) for position, token in enumerate(tokens))
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, MemoryError):
        raise LacunaError(_UNFINISHED) from None
    nodes = list(ast.walk(tree))
    for node in nodes:
        _check(node, tokens)
    for node in nodes:
        if isinstance(node, ast.Name):
            token = tokens[int(node.id[1:])]
            node.id = _column_name(token) or token[0].casefold()
        elif isinstance(node, ast.Constant) and isinstance(node.value, int):
            node.value = tokens[node.value][0][1:-1]
    return Formula(tree, tuple(dict.fromkeys(filter(None, map(_column_name, tokens)))))


def quoted(name: str) -> str:
    """A column's name as a formula writes it."""
    token = _TOKEN.fullmatch(name)
    return name if token and token.lastgroup == "name" else f"`{name.replace('`', '``')}`"


def with_backticks(text: str, names: Sequence[str]) -> str:
    awkward = [
        name for name in names if quoted(name) != name and name.casefold() not in _WORDS and re.search(_BARE_NAME, name)
    ]
    choices = "|".join(map(re.escape, sorted(awkward, key=len, reverse=True))) or "(?!)"
    pattern = rf"""`[^`]*`|"[^"]*"|'[^']*'|(?<![\w.])({choices})(?![\w.])"""
    return re.sub(pattern, lambda found: quoted(found[1]) if found[1] else found[0], text, flags=re.IGNORECASE)


def renamed(text: str, names: Mapping[str, str]) -> str:
    """The formula with these columns called by their new names."""

    def spelled(token: re.Match[str]) -> str:
        old = _column_name(token)
        return token[0] if names.get(old, old) == old else quoted(names[old])

    return _TOKEN.sub(spelled, text)


def with_calls_rewritten(text: str, functions: Container[str], rewrite: Callable[[str, list[str]], str]) -> str:
    """Each call of these functions in a sound formula, inner ones first, as `rewrite(function, arguments)` has it."""
    open_brackets: list[tuple[str, list[str]]] = [("", [""])]  # each with its function and its arguments so far
    end, function = 0, ""
    for token in _TOKEN.finditer(text):
        parts = open_brackets[-1][1]
        parts[-1] += "" if function else text[end : token.start()]
        end = token.end()
        if token.lastgroup == "function":
            function = token[0]
        elif token[0] == "(":
            open_brackets.append((function, [""]))
            function = ""
        elif token[0] in (",", ";"):
            parts.append("")
        elif token[0] == ")":
            name, arguments = open_brackets.pop()[0], [part.strip() for part in parts]
            is_wanted = (key := name.casefold()) in functions
            open_brackets[-1][1][-1] += rewrite(key, arguments) if is_wanted else f"{name}({', '.join(arguments)})"
        else:
            parts[-1] += token[0]
    return open_brackets[0][1][0]


def _column_name(token: re.Match[str]) -> str:
    if token.lastgroup == "quoted":
        return token[0][1:-1].replace("``", "`")
    return token[0] if token.lastgroup == "name" else ""


def _as_python(token: re.Match[str], position: int) -> str:
    match token.lastgroup:
        case "number" if math.isfinite(float(token[0])):
            return repr(float(token[0]))
        case "text":
            return f"({position})"  # the only whole numbers in the source
        case "word":
            return token[0].casefold()
        case "sign":
            return _SPELLINGS.get(token[0], token[0])
        case "quoted" | "name" | "function":
            return f"_{position}"
    raise LacunaError(f"A formula cannot hold “{token[0]}” here.")


def _check(node: ast.AST, tokens: list[re.Match[str]]) -> None:
    if isinstance(node, ast.Tuple):
        raise LacunaError("A comma stands only between a function's values: write decimals with a point, as in 37.2.")
    if not isinstance(node, _ALLOWED):
        raise LacunaError(_UNFINISHED)
    if not isinstance(node, ast.Call):
        return
    if not isinstance(node.func, ast.Name) or (token := tokens[int(node.func.id[1:])]).lastgroup != "function":
        raise LacunaError(_UNFINISHED)
    if (name := token[0].casefold()) not in FUNCTIONS:
        raise LacunaError(f"There is no function “{token[0]}”; there are {listed(list(FUNCTIONS), len(FUNCTIONS))}.")
    fewest, most = FUNCTIONS[name]
    if name in CALCULATORS and not fewest <= len(node.args) <= most:
        raise LacunaError(f"“{name}” takes {listed([each.name for each in CALCULATORS[name].inputs])}, in this order.")
    if name in VISITS and node.args and not isinstance(node.args[0], ast.Name):
        raise LacunaError(f"“{name}” takes the name of a column, as in {name}(weight).")
    if name == CURRENT_AGE and node.args and sum(isinstance(one, ast.Name) for one in ast.walk(node.args[0])) != 1:
        raise LacunaError(f"“{name}” takes one column of ages, in years, as in {name}(age) or {name}(months / 12).")
    if (given := len(node.args)) != fewest == most:
        raise LacunaError(f"“{name}” takes {counted(fewest, 'value')}, not {given}.")
    if given < fewest:
        raise LacunaError(f"“{name}” takes at least {counted(fewest, 'value')}, not {given}.")
    if given > most:
        raise LacunaError(f"“{name}” takes at most {counted(int(most), 'value')}, not {given}.")
