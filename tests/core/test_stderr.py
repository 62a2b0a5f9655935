import pytest

from gate.core.stderr import error_line

NODE = """file:///agent.mjs:3
throw new TypeError("no tools");
^

TypeError: no tools
    at file:///agent.mjs:3:7 {
  code: 7
}

Node.js v20.20.2
"""


@pytest.mark.parametrize(
    ("stderr", "line"),
    [
        ("", ""),
        ("Traceback:\n  File 'a.py'\nKeyError: 'id'\n\n", "KeyError: 'id'"),
        ("\x1b[31mValueError:\x1b[0m  bad\r\n", "ValueError: bad"),
        ("  | RuntimeError: lost\n  +------------\n", "RuntimeError: lost"),
        ("Traceback (most recent call last):\n  x\na.BError: c\nDuring task d", "a.BError: c"),
        (NODE, "TypeError: no tools"),
        ("x" * 400, "x" * 150 + "…"),
    ],
)
def test_the_line_that_names_the_error_is_found(stderr, line):
    assert error_line(stderr) == line
