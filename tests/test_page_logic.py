"""What the pages compute, run by Node. The tests of clients have the same code in browsers."""

import json
import re
import shutil

import pytest
from forge import Recording
from tools import PROJECT, perfsym, run
from toy import record_stacks

STACKS = {"main;parse;lex;read": 6, "main;parse": 1, "main;draw;draw;read": 2, "idle": 3}
ASK = """
import { readFileSync } from "node:fs";
import { loadProfile } from "./profile.js";
import { Query } from "./query.js";
import { firstState } from "./state.js";

const [data, choices] = JSON.parse(readFileSync(0, "utf8"));
const profile = await loadProfile(data);
const { functions, weights, kept } = new Query(profile, { ...firstState(data), bySamples: true, ...choices });
const [{ self, total }] = functions;
const rows = profile.labels.flatMap(({ text }, at) => (at > 0 && total[at] ? [[text, [self[at], total[at]]]] : []));
console.log(JSON.stringify([Object.fromEntries(rows), kept, weights.whole]));
"""


@pytest.fixture
def ask(tmp_path):
    """Gives Self and Total by function, the samples that the transforms keep, and all samples."""
    path = record_stacks(Recording(), tmp_path, STACKS).write(tmp_path)
    modules = shutil.copytree(PROJECT / "src/output/pages/shared", tmp_path / "modules")
    (modules / "package.json").write_text('{"type": "module"}')
    (modules / "ask.js").write_text(ASK)

    def answer(*options, **choices):
        data = re.search(r"^const data = (.*);$", perfsym("view", "-i", path, *options, "-o", "-").stdout, re.M)[1]
        return json.loads(run("node", modules / "ask.js", input=f"[{data}, {json.dumps(choices)}]".encode()).stdout)

    return answer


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
