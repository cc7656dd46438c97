"""Runs the program on standard input, and checks each value that a comment quotes after an expression.

In `solution.values[0]  # 0.82, the chance of success`, the value is the longest start of the comment that
is a literal and ends at a comma, a colon or a semicolon. A number must be right to the digits quoted.
"""

import ast
import io
import re
import sys
import tokenize
from contextlib import suppress
from decimal import Decimal
from numbers import Real


def parse(text):
    """A literal, with each number as a `Decimal`, which remembers how many digits it has."""

    def value_of(node):
        match node:
            case ast.Constant(bool() | str() | None as value):
                return value
            case ast.Constant(int() | float()) | ast.Name("inf") | ast.UnaryOp(ast.USub()):
                return Decimal(ast.get_source_segment(text, node))
            case ast.Tuple(items) | ast.List(items):
                return list(map(value_of, items))
            case ast.Dict(keys, values):
                return dict(zip(map(ast.literal_eval, keys), map(value_of, values), strict=True))
        raise ValueError(text)

    return value_of(ast.parse(text, mode="eval").body)


def quotation_in(comment):
    for end in reversed([mark.start() for mark in re.finditer("[,:;]|$", comment)]):
        with suppress(SyntaxError, ValueError, ArithmeticError):
            parse(comment[:end])
            return comment[:end]
    return None


def agrees(value, quoted):
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(quoted, Decimal):
        slack = 0.5 * 10.0 ** quoted.as_tuple().exponent if quoted.is_finite() else 0
        return isinstance(value, Real) and float(quoted) - slack <= value <= float(quoted) + slack
    if isinstance(quoted, list):
        return (
            isinstance(value, list | tuple) and len(value) == len(quoted) and all(map(agrees, value, quoted))
        )
    if isinstance(quoted, dict):
        return set(value) == set(quoted) and all(agrees(value[key], quoted[key]) for key in quoted)
    return value == quoted


def check(value, quotation):
    assert agrees(value, parse(quotation)), f"the comment says {quotation}, but the value is {value!r}"


def with_checks(program):
    tokens = tokenize.generate_tokens(io.StringIO(program).readline)
    comments = {
        token.start[0]: token.string[1:].strip() for token in tokens if token.type == tokenize.COMMENT
    }
    tree = ast.parse(program)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and (quotation := quotation_in(comments.get(node.end_lineno, ""))):
            match value := node.value:
                case ast.Call(ast.Name("print"), printed):
                    value = printed[0] if len(printed) == 1 else ast.Tuple(printed, ast.Load())
            node.value = ast.Call(ast.Name("_check", ast.Load()), [value, ast.Constant(quotation)], [])
    return compile(ast.fix_missing_locations(tree), "<page>", "exec")


if __name__ == "__main__":
    exec(with_checks(sys.stdin.buffer.read().decode()), {"__name__": "__main__", "_check": check})
