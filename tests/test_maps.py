"""`maps` and `explain`, from recordings and from pasted text."""

import json
import quopri
import re
import shlex
import textwrap

import pytest
from forge import Recording
from tools import (
    CORPUS,
    DATA,
    DEMO,
    PROJECT,
    build_chain,
    corpus_case,
    json_lines,
    needs_corpus,
    perfsym,
    run,
    symbols_of,
)
from toy import record_stacks

TEXT = (DATA / "overlap.txt").read_text()
PIECES = [
    ("0x7fd0aea84000", "0x7fd0aebfc000", "0x0", "r-xp"),
    ("0x7fd0aebfc000", "0x7fd0aedfb000", "0x178000", "---p"),
    ("0x7fd0aedfb000", "0x7fd0aee07000", "0x177000", "r--p"),
    ("0x7fd0aee07000", "0x7fd0aee08000", "0x183000", "rw-p"),
    ("0x7fd0aee08000", "0x7fd0aee0b000", "0x384000", "r-xp"),
]


def pieces(rows):
    return [(row["start"], row["end"], row["pgoff"], row["prot"]) for row in rows]


def wrapped(width, prefix=""):
    return "".join(
        f"{prefix}{part}\n" for line in TEXT.splitlines() for part in textwrap.wrap(line, width, break_on_hyphens=False)
    )


@pytest.mark.parametrize(
    "text",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.encode("utf-16"),
        wrapped(72, "> > ").encode(),
        wrapped(40).encode(),
        wrapped(135).encode(),
        TEXT.replace("\n", "\nsee above\n\n").encode(),
        quopri.encodestring(TEXT.encode()),
        "".join(reversed(TEXT.splitlines(True))).encode(),
        TEXT.replace(": P", ":\N{NO-BREAK SPACE}P").encode(),
        re.sub(r"(.{80})", r"\1\n", TEXT).encode(),
        re.sub(r"viewer \d+ (\d+)\.(\d+)", r"0 \1\g<2>000 0x8ac8 [0x78]", TEXT).encode(),
    ],
    ids=range(12),
)
def test_pasted_events(text):
    rows = json_lines("maps", "--text", "-", input=text)
    assert pieces(rows) == PIECES and {(row["pid"], row["path"]) for row in rows} == {
        (13962, "/opt/my build/libbig.so")
    }


def test_the_lines_of_proc_maps():
    text = run("cat", "/proc/self/maps").stdout
    expected = [
        (hex(int(start, 16)), hex(int(end, 16)), hex(int(offset, 16)), prot)
        for start, end, prot, offset in re.findall(r"^(\w+)-(\w+) (\S+) (\w+)", text, re.M)
    ]
    assert pieces(json_lines("maps", "--text", "-", input=text.encode())) == expected


def test_an_unreadable_event_is_named():
    text = (TEXT + "PERF_RECORD_MMAP2 1/1: [0x1000(0x10 @ 0]: r-xp /a\n").encode()
    assert "standard input:5: " in perfsym("maps", "--text", "-", input=text).stderr
    perfsym("maps", "--text", "-", "--strict", input=text, status=1)
    assert "no mmap event" in perfsym("maps", "--text", "-", input=b"hello\n", status=1).stderr


def test_a_time_and_the_history():
    arguments = ["maps", "--text", DATA / "overlap.txt"]
    assert len(json_lines(*arguments, "--time", "87163.483454")) == 3
    second = json_lines(*arguments, "--history")[1]
    assert pieces(second["replaced"]) == [("0x7fd0aebfc000", "0x7fd0aedfb000", "0x178000", "r-xp")]
    assert pieces(second["left"]) == [PIECES[0], ("0x7fd0aedfb000", "0x7fd0aee0b000", "0x377000", "r-xp")]
    assert "13962" in perfsym(*arguments, "--pid", "1", status=1).stderr


def test_lld_gets_one_bias_and_the_arithmetic_is_shown(tmp_path):
    program = build_chain(tmp_path, "-fuse-ld=lld")
    loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ (...)", run("readelf", "-lW", program).stdout)
    recording, bias = Recording(), 0x555555554000
    for offset, address, size, flags in ((*(int(word, 16) for word in load[:3]), load[3]) for load in loads):
        recording.mmap(
            bias + address // 4096 * 4096,
            (address % 4096 + size + 4095) // 4096 * 4096,
            offset // 4096 * 4096,
            program,
            prot=1 | 2 * ("W" in flags) | 4 * ("E" in flags),
        )
    path = recording.write(tmp_path)
    assert {row["bias"] for row in json_lines("maps", "-i", path)} == {hex(bias)}
    main, _ = symbols_of(program)["main"]
    (answer,) = json_lines("explain", hex(bias + main), "-i", path)
    assert (answer["sym"], answer["vaddr"], answer["naive_vaddr"]) == ("main", hex(main), hex(main - 0x1000))


def test_each_meaning_of_an_address_is_shown(tmp_path):
    recording = (
        record_stacks(Recording(), tmp_path, {"f": 0}).fork(8).mmap(0x401000, 0x1000, 0, "/absent", time=5 * 10**9)
    )
    arguments = ["explain", "401010", "-i", recording.write(tmp_path)]
    assert [
        (answer["sym"], answer["reason"], [mapping["pid"] for mapping in answer["mappings"]])
        for answer in json_lines(*arguments)
    ] == [("f", None, [7, 8]), (None, "file-missing", [7])]
    assert [answer["sym"] for answer in json_lines(*arguments, "--pid", "7", "--time", "4")] == ["f"]
    assert json_lines(*arguments, "--pid", "7", "--time", "0.5")[0]["reason"] == "no-mapping"


def test_a_sample_is_walked_to_its_end():
    (walk,) = json_lines("explain", "--sample", "50", *DEMO)
    assert (walk["frames"][-1]["sym"], walk["end"]) == ("_start", "complete")
    assert all(frame["unwind_rule"].startswith(".eh_frame") for frame in walk["frames"])


@needs_corpus
@pytest.mark.parametrize("name", ["overlap", "lld", "dump-quoted"])
def test_public_reports(name):
    expected = [json.loads(line) for line in (CORPUS / f"text/{name}.expected.jsonl").read_text().splitlines()]
    assert [
        {key: row[key] for key in expected[0]} for row in json_lines("maps", "--text", CORPUS / f"text/{name}.txt")
    ] == expected


@needs_corpus
@pytest.mark.parametrize(
    "case, cause",
    [
        ("remap/replaced-fp", "build-id-mismatch"),
        ("unwind/truncated-dwarf", "dump-too-small"),
        ("kernel/zeroed", "kallsyms-restricted"),
    ],
)
def test_doctor_ranks_the_true_cause_first(case, cause):
    arguments, folder = corpus_case(case)
    assert json_lines("doctor", *arguments, cwd=folder)[1]["cause"] == cause


@needs_corpus
def test_the_guides_examples_are_true():
    examples = re.findall(
        r"<!-- (\S+) -->\n```\n\$ perfsym (.*)\n([^`]*)```", (PROJECT / "docs/unknown-frames.md").read_text()
    )
    assert len(examples) >= 3
    for case, command, shown in examples:
        pattern = ".*".join(re.escape(part) for part in re.split(r" *\.\.\.\n", shown))
        assert re.fullmatch(pattern, perfsym(*shlex.split(command), cwd=CORPUS / case).stdout, re.S), command


LINE = "7f10a0000000-7f10a0155000 r-xp 00026000 fe:00 99".ljust(73) + "/usr/lib/libc.so.6"


def test_lines_that_were_joined_or_broken_are_not_misread_silently():
    for text in TEXT, f"{LINE}\n{LINE}\n":
        assert "cannot be read" in perfsym(
            "maps", "--text", "-", input=text.replace("\n", " ").encode(), status=1
        ).stderr
    result = perfsym("maps", "--text", "-", input=f"{LINE[:80]}\n{LINE[80:]}\n".encode())
    assert "/usr/lib/libc.so.6" in result.stdout and "seems to go on" in result.stderr
    assert json_lines("maps", "--text", "-", input=f"maps.txt:12:{LINE}\n".encode())[0]["path"] == "/usr/lib/libc.so.6"


def test_a_text_over_the_limit_is_refused_before_it_is_read(tmp_path):
    with open(tmp_path / "large", "w") as file:
        file.truncate(3 << 30)
    assert "limit" in perfsym("maps", "--text", tmp_path / "large", status=1).stderr
