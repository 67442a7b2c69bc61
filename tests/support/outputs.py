"""Reads each output as its own readers do. The functions of READERS give Self and Total in samples, by function."""

import contextlib
import gzip
import html
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from tools import BUILD, PROJECT, folded, json_lines, perfsym, run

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


def ask_page(arguments, **choices):
    """Self and Total by function, the samples that the transforms keep, and all samples."""
    data = re.search(r"^const data = (.*);$", perfsym("view", *arguments, "-o", "-").stdout, re.M)[1]
    with tempfile.TemporaryDirectory() as folder:
        modules = shutil.copytree(PROJECT / "src/output/pages/shared", Path(folder, "modules"))
        (modules / "package.json").write_text('{"type": "module"}')
        (modules / "ask.js").write_text(ASK)
        return json.loads(run("node", modules / "ask.js", input=f"[{data}, {json.dumps(choices)}]".encode()).stdout)


def varints(content, at=0):
    """Each with the offset behind it."""
    value = shift = 0
    for end, byte in enumerate(memoryview(content)[at:], at + 1):
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value, end
            value = shift = 0


def protobuf_fields(content):
    """The values of each."""
    fields, at = {}, 0
    while at < len(content):
        numbers = varints(content, at)
        (key, _), (value, at) = next(numbers), next(numbers)
        if key & 7 == 2:
            value, at = content[at:at + value], at + value
        fields.setdefault(key >> 3, []).append(value)
    return fields


def summed(stacks):
    """Each stack is its functions from the outermost, and its samples."""
    costs = {}
    for functions, samples in stacks:
        for function in set(functions):
            costs.setdefault(function, [0, 0])[1] += samples
        costs[functions[-1]][0] += samples
    return costs


def of_rows(rows):
    costs = {row["function"]: [row["self_samples"], row["total_samples"]] for row in rows}
    assert len(costs) == len(rows)
    return costs


def by_report(*inputs):
    return of_rows(json_lines("report", "-i", *inputs))


def by_library(*inputs):
    source = "import json, sys, perfsym; print(json.dumps(list(perfsym.sums(sys.argv[1:]))))"
    env = {"PYTHONPATH": str(BUILD / "lib/perfsym/python")}
    return of_rows(json.loads(run(sys.executable, "-c", source, *inputs, env=env).stdout))


def by_folded(*inputs):
    return summed((stack.split(";")[1:], samples) for stack, samples in folded("-i", *inputs).items())


def by_picture(*inputs):
    picture = inputs[0].with_suffix(".svg")
    perfsym("flamegraph", "--weight", "samples", "--no-merge-clones", "-o", picture, "-i", *inputs)
    boxes = re.findall(r'<rect [^>]* y="(\d+)"[^>]*><title>(.*?): (\d+), ', picture.read_text())
    path, stacks = [], []
    for row, name, samples in boxes:  # a box comes before those that it calls
        path = [entry for entry in path if entry[0] < int(row)] + [(int(row), html.unescape(name))]
        stacks += [([name for _, name in path[1:]], int(samples)), ([name for _, name in path[1:-1]], -int(samples))]
    return summed(stack for stack in stacks if stack[0])


def by_sqlite(*inputs):
    perfsym("export", "-o", inputs[0].with_suffix(".db"), "-i", *inputs)
    with contextlib.closing(sqlite3.connect(inputs[0].with_suffix(".db"))) as database:
        own = dict(database.execute("SELECT function, samples FROM self_by_function"))
        totals = database.execute("SELECT function, samples FROM total_by_function").fetchall()
    return of_rows([{"function": name, "self_samples": own.get(name, 0), "total_samples": all} for name, all in totals])


def by_pprof(*inputs):
    profile = protobuf_fields(gzip.decompress(perfsym("export", "--format", "pprof", "-i", *inputs, text=False).stdout))
    names = {one[1][0]: profile[6][one[2][0]].decode() for one in map(protobuf_fields, profile[5])}
    locations = {
        one[1][0]: [names[protobuf_fields(line)[1][0]] for line in one[4]] for one in map(protobuf_fields, profile[4])
    }
    return summed(
        ([name for number, _ in varints(one[1][0]) for name in locations[number]][::-1], next(varints(one[2][0]))[0])
        for one in map(protobuf_fields, profile[2])
    )


def by_firefox(*inputs):
    def functions(thread, stack):
        if stack is None:
            return []
        function = thread["frameTable"]["func"][thread["stackTable"]["frame"][stack]]
        name = thread["stringArray"][thread["funcTable"]["name"][function]]
        return [*functions(thread, thread["stackTable"]["prefix"][stack]), name]

    threads = json.loads(perfsym("export", "--format", "firefox", "-i", *inputs).stdout)["threads"]
    return summed((functions(thread, stack), 1) for thread in threads for stack in thread["samples"]["stack"])


def by_page(*inputs):
    """The page shows one recording at a time."""
    costs = {}
    for recording in range(len(inputs)):
        for name, parts in ask_page(["--no-merge-clones", "-i", *inputs], recording=recording)[0].items():
            costs[name] = [sum(both) for both in zip(parts, costs.get(name, (0, 0)))]
    return costs


READERS = [by_report, by_library, by_folded, by_picture, by_sqlite, by_pprof, by_firefox, by_page]
