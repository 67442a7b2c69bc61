"""What the pages compute, run by Node. The tests of clients have the same code in browsers."""

import pytest
from forge import Recording
from outputs import ask_page
from toy import record_stacks

STACKS = {"main;parse;lex;read": 6, "main;parse": 1, "main;draw;draw;read": 2, "idle": 3}


@pytest.fixture
def ask(tmp_path):
    path = record_stacks(Recording(), tmp_path, STACKS).write(tmp_path)
    return lambda *options, **choices: ask_page(["-i", path, *options], **choices)


def test_recursion_counts_once(ask):
    expected = {"main": [0, 9], "parse": [1, 7], "lex": [0, 6], "read": [8, 8], "draw": [0, 2], "idle": [3, 3]}
    assert ask() == [expected, 12, 12]


def test_a_range_of_time(ask):
    # The samples are a microsecond apart.
    assert ask(range=[6000, 7000]) == [{"main": [0, 2], "parse": [1, 1], "draw": [0, 1], "read": [1, 1]}, 2, 2]


@pytest.mark.parametrize(
    "option, pattern, expected, kept",
    [
        ("focus", "draw", {"main": [0, 2], "draw": [0, 2], "read": [2, 2]}, 2),
        ("ignore", "^read$", {"main": [0, 1], "parse": [1, 1], "idle": [3, 3]}, 4),
        ("hide", "read|lex|draw", {"main": [2, 9], "parse": [7, 7], "idle": [3, 3]}, 12),
        ("show-from", "lex", {"lex": [0, 6], "read": [6, 6]}, 6),
    ],
)
def test_a_transform_in_the_page_and_on_the_command_line(ask, option, pattern, expected, kept):
    assert ask(edits=[[option, pattern]]) == ask(f"--{option}", pattern) == [expected, kept, 12]
