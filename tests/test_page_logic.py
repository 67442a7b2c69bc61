"""What the pages compute, run by Node. The tests of clients have the same code in browsers."""

import random

import pytest
from forge import Recording
from outputs import ask_page, by_report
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


@pytest.mark.parametrize("seed", range(12))
def test_the_page_and_the_command_agree_on_random_cases(tmp_path, seed):
    chance = random.Random(seed)
    names = ["a", "b", "ab", "c", "std::sort", "_start"]
    stacks = {";".join(chance.choices(names, k=chance.randint(1, 9))): chance.randint(1, 4) for _ in range(60)}
    path = record_stacks(Recording(), tmp_path, stacks).write(tmp_path)
    options = ("focus", "ignore", "hide", "show-from")
    patterned = [[option, chance.choice(["a", "^b$", "c|^a$", "sort"])] for option in options]
    edits = chance.sample([*patterned, ["hide-runtime", ""], ["fold-recursion", ""]], chance.randint(1, 3))
    options = [f"--{option}={value}".rstrip("=") for option, value in edits]
    assert ask_page(["-i", path], edits=edits)[0] == by_report(path, *options), edits
