"""The source stays clear of idioms that are shorter than they are plain."""

import ast

import pytest

from support.helpers import ROOT

VAGUE_NAMES = {"each", "own", "ours", "theirs", "found"}
MOST_POSITIONAL_ARGUMENTS = 5


def is_truth_value(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", "") in ("bool", "any", "all", "isinstance")
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    return isinstance(node, ast.Compare | ast.BoolOp)


def is_sequence(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, ast.List | ast.Tuple | ast.JoinedStr)


def idiom_of(node):
    """Return the name of the idiom that a node of the syntax tree is, or None."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) if name in VAGUE_NAMES:
            return "a name that does not say what it holds"
        case ast.BinOp(left, ast.Mult(), right) if is_sequence(left) and is_truth_value(right):
            return "a sequence multiplied by a truth value"
        case ast.For(body=[*_, ast.Raise() | ast.Return() | ast.Break()]):
            return "a loop that stands for an `if`"
        case ast.Call(args=arguments) if len(arguments) > MOST_POSITIONAL_ARGUMENTS:
            return "many arguments by position"
    return None


def idioms_in(code):
    nodes = ast.walk(ast.parse(code))
    return [(node.lineno, idiom) for node in nodes if (idiom := idiom_of(node))]


@pytest.mark.parametrize(
    "code",
    [
        "names = [each.name for each in models]",
        "parts = ['graph'] * bool(graphs)",
        "for group in unknown: raise KeyError(group)",
        "Fit(study, name, (), data, None, True)",
    ],
)
def test_each_idiom_is_recognised(code):
    assert len(idioms_in(code)) == 1


@pytest.mark.parametrize("folder", ["workflow_scripts", "benchmarks"])
def test_the_source_has_none(folder):
    idioms = {path: idioms_in(path.read_text()) for path in (ROOT / folder).rglob("*.py")}
    assert len(idioms) > 5
    assert {path: listed for path, listed in idioms.items() if listed} == {}
