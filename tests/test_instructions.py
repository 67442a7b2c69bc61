"""`disasm`, samples made from traces, and `annotate`."""

import gzip
import json
import re


import pytest
from forge import Recording
from tools import (
    CORPUS,
    DATA,
    IS_EMULATED,
    PROGRAMS,
    build_chain,
    folded,
    json_lines,
    line_of,
    needs_corpus,
    newest,
    perfsym,
    record,
    run,
    samples_of,
)

TRACE = ["-i", DATA / "trace.data", "--symfs", DATA / "root"]
EXECUTED = [json.loads(line) for line in gzip.open(DATA / "trace.expected.jsonl.gz")]


def assert_branches_lead_on(rows):
    pairs = [(row, after) for row, after in zip(rows, rows[1:]) if re.match(r"bl? ", row["text"]) and "ip" in after]
    assert len(pairs) > 100 and all(row["target"] == after["vaddr"] for row, after in pairs)


def test_the_instructions_are_those_that_the_emulator_ran():
    rows = json_lines("disasm", *TRACE)
    assert [tuple(int(row[key], 16) for key in ("ip", "vaddr", "opcode")) for row in rows if "ip" in row] == [
        (row["ip"], row["vaddr"], row["opcode"]) for row in EXECUTED
    ]
    assert_branches_lead_on(rows)


def test_the_text_has_the_same_instructions_under_their_functions():
    text = perfsym("disasm", *TRACE).stdout
    assert [int(ip, 16) for ip in re.findall(r"^ {5,}(\w+) +\w+  \w{8}  ", text, re.M)] == [
        row["ip"] for row in EXECUTED
    ]
    assert "\n_start (/opt/lld/lib/ld-mini.so)\n" in text and re.search(r"bl +0x\w+ <load_program>", text)


def test_missing_code_is_a_marked_gap(tmp_path):
    rows = json_lines("disasm", "-i", DATA / "trace.data", "--symfs", tmp_path)
    assert not any("ip" in row for row in rows) and any(row["event"] == "code-missing" for row in rows)


def test_instruction_samples_and_their_stacks():
    ips = perfsym("script", *TRACE, "--itrace=i7i", "-F", "ip").stdout.split()
    assert ips == [f"{row['ip']:x}" for row in EXECUTED[6::7]]
    stacks = folded(*TRACE, "--itrace=i1ig", "--no-inline")
    assert sum(stacks.values()) == len(EXECUTED) and any(";_start;load_program" in stack for stack in stacks)


def test_branch_samples_are_the_breaks_in_the_stream():
    printed = re.findall(r"(\w+) => +(\w+)", perfsym("script", *TRACE, "-F", "ip,addr").stdout)
    branches = {(int(source, 16), int(target, 16)) for source, target in printed}
    breaks = {(row["ip"], after["ip"]) for row, after in zip(EXECUTED, EXECUTED[1:]) if after["ip"] != row["ip"] + 4}
    assert len(breaks) > 100 and all(pair in branches or (0, pair[1]) in branches for pair in breaks)


def raw_etm_recording(packets, configuration=0, is_ete=False):
    """One trace unit on CPU 0, whose packets are stored without frames."""
    recording = Recording(arch="aarch64")
    unit = [0x4040404040404040, 0, 7, configuration, 0x10, 0x28000EA1, 0x4100F422, 0x20001088, 0, 0xCC]
    if is_ete:
        unit = [0x5050505050505050, 0, 8, configuration, 0x10, 0x28C1CEA1, 0x4100FFF0, 0xD0001088, 0, 0xCC, 0x47735A13]
    recording.add(70, recording.words([3, 1, 8 << 32 | 1, 0, *unit]))
    payload = packets + bytes(-len(packets) % 8)
    recording.records.append(recording.framed(71, recording.pack("QQQIiiI", len(payload), 0, 0, 0, -1, 0, 0)) + payload)
    return recording.side(11, recording.words([0, len(packets), 0x100]), 7)


def test_kernel_instructions_come_from_a_moved_vmlinux(tmp_path):
    linked, loaded = 0xFFFF800008000000, 0xFFFF800012340000
    source = b".globl _text\n_text: mov x0, 2\ncount_down: subs x0, x0, 1\nb.ne count_down\nret\n"
    run("aarch64-linux-gnu-as", "-o", tmp_path / "start.o", input=source)
    run("aarch64-linux-gnu-ld", "-e_text", f"-Ttext={linked:#x}", "start.o", "-o", "vmlinux", cwd=tmp_path)
    start = bytes(11) + b"\x80" + b"\x01\x00" + b"\x04"  # synchronization, trace info, trace on
    at_level_1 = b"\x85\0\0" + loaded.to_bytes(8, "little")[2:] + b"\x31"  # an address with its context
    recording = raw_etm_recording(start + at_level_1 + b"\xf7\xf6\xf7")  # taken, not taken, taken
    path = recording.kernel_mmap(loaded, 0x1000, loaded, "[kernel.kallsyms]_text").write(tmp_path)
    rows = [row for row in json_lines("disasm", "-i", path, "--vmlinux", tmp_path / "vmlinux") if "ip" in row]
    ran = [(0, "mov"), (4, "subs"), (8, "b.ne"), (4, "subs"), (8, "b.ne"), (12, "ret")]
    assert [(row["ip"], row["vaddr"], row["text"].split()[0]) for row in rows] == [
        (hex(loaded + offset), hex(linked + offset), name) for offset, name in ran
    ]
    assert [row["sym"] for row in rows] == ["_text"] + ["count_down"] * 5


def traced_program(folder, target, source, packets, **unit):
    """Runs `disasm` on a trace that starts at 0x10000, where `source` lies."""
    flags = [f"--target={target}", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,-e0,-Ttext=0x10000,--image-base=0"]
    run(newest("clang"), *flags, "-xassembler", "-", "-o", folder / "app", input=source.encode())
    offset = int(re.search(r"\.text +\w+ +\w+ (\w+)", run("readelf", "-SW", folder / "app").stdout)[1], 16)
    recording = raw_etm_recording(bytes(11) + b"\x80\x01\x00\x04" + packets, **unit)
    path = recording.mmap(0x10000, 0x1000, offset, folder / "app", time=1).write(folder)
    result = perfsym("disasm", "-i", path, "--format", "jsonl")
    rows = [row for row in map(json.loads, result.stdout.splitlines()) if "ip" in row]
    return [(int(row["ip"], 16) - 0x10000, row["text"].split()[0]) for row in rows], result.stderr


def test_a_trace_goes_from_arm_to_thumb(tmp_path):
    source = """.syntax unified; .arm; .inst 0xee300900; blx narrow; nop
    .thumb; .type narrow, %function; narrow: movs r0, 1; mov.w r1, 0x10000; bx lr"""
    at_start = b"\x82\x00\x00\x01\x00\x20"  # a 32-bit address, in AArch32 at level 0
    ran, _ = traced_program(tmp_path, "armv8a-linux-gnueabi", source, at_start + b"\xf7\xf7")
    assert ran == [(0, "vadd.f16"), (4, "blx"), (12, "movs"), (14, "mov.w"), (18, "bx")]


AT_START = b"\x82\x00\x00\x01\x00\x30"  # a 32-bit address, in AArch64 at level 0


def test_branches_that_are_newer_than_the_decoder(tmp_path):
    source = ".inst 0x74c10040; nop; .inst 0x551fffbf; nop; b ."  # cbeq w0, w1 over the nop; retaasppc
    ran, _ = traced_program(tmp_path, "aarch64-linux-gnu", source, AT_START + b"\xf7\xf7", is_ete=True)
    assert [offset for offset, _ in ran] == [0, 8]


def test_a_decoder_that_is_too_old_prints_nothing(tmp_path):
    version = run("aarch64-linux-gnu-pkg-config" if IS_EMULATED else "pkg-config", "--modversion", "libopencsd").stdout
    ran, warnings = traced_program(tmp_path, "aarch64-linux-gnu", "ret", AT_START + b"\xf7", configuration=1 << 13)
    is_old = [int(part) for part in version.split(".")] < [1, 5, 5]
    assert (ran, "Q elements" in warnings) == (([], True) if is_old else ([(0, "ret")], False))


@pytest.mark.parametrize("target, first", [("armv7-linux-gnueabi", "add"), ("riscv64-linux-gnu", "auipc")])
def test_plt_entries_and_instructions_of_other_processors(tmp_path, target, first):
    flags = [f"--target={target}", "-nostdlib", "-shared", "-fPIC", "-fuse-ld=lld", "-xc"]
    run(newest("clang"), *flags, "-", "-o", tmp_path / "lib.so", input=b"void a(), b(); void f() { a(); b(); }")
    section = re.search(r" \.plt +\w+ +(\w+) (\w+)", run("readelf", "-SW", tmp_path / "lib.so").stdout)
    entry = 0x10000 + int(section[2], 16) + 32  # lld's header has 32 bytes, and each entry 16
    recording = Recording().mmap(0x10000, 0x1000, 0, tmp_path / "lib.so").sample(entry).sample(entry + 20)
    path = recording.write(tmp_path)
    assert [sample["frames"][0]["sym"] for sample in samples_of(path)] == ["a@plt", "b@plt"]
    assert json_lines("annotate", "b@plt", "-i", path)[0]["text"].split()[0] == first


@pytest.mark.parametrize("kind, name", [(1, "Intel PT"), (4, "SPE")])
def test_other_traces_get_one_line(tmp_path, kind, name):
    recording = Recording()
    result = perfsym(
        "script", "-F", "tid", "-i", recording.add(70, recording.pack("II8x", kind, 0)).sample(1).write(tmp_path)
    )
    assert result.stdout.split() == ["7"] and result.stderr.count("\n") == 1 and name in result.stderr


def by_objdump(tool, binary, function):
    listing = run(tool, f"--disassemble={function}", "--wide", binary).stdout
    return [
        (f"0x{address}", code.strip(), text.split()[0])
        for address, code, text in re.findall(r"^ +(\w+):\t(.+?)\t(.+)", listing, re.M)
    ]


@pytest.mark.parametrize("flag", ["-fuse-ld=lld", "-no-pie"])
def test_annotate_agrees_with_objdump_and_adds_up(tmp_path, flag):
    program = build_chain(tmp_path, flag)
    recording = record(tmp_path / "perf.data", program)
    rows = json_lines("annotate", "spin", "-i", recording)
    assert [(row["vaddr"], row["bytes"]) for row in rows] == [row[:2] for row in by_objdump("objdump", program, "spin")]
    by_perf = run("perf", "script", "-i", recording, "-F", "ip,sym").stdout.split().count("spin")
    assert sum(row["samples"] for row in rows) == by_perf > 10
    inlined = [row for row in rows if row.get("inlined_sym") == "mix"]
    copy = json_lines("annotate", "mix", "-i", recording)
    assert [(row["vaddr"], row["samples"]) for row in copy] == [(row["vaddr"], row["samples"]) for row in inlined] != []
    assert "mix, inlined into spin" in perfsym("annotate", "mix", "-i", recording).stdout


def test_annotate_charges_a_call_with_all_below_it(tmp_path):
    recording = record(tmp_path / "perf.data", "--call-graph", "dwarf,2048", build_chain(tmp_path))
    by_perf = run("perf", "script", "-i", recording, "-F", "ip,sym", "--no-inline").stdout.split().count("spin")
    (call,) = (row for row in json_lines("annotate", "middle", "-i", recording) if row.get("target_sym") == "spin")
    assert (call["samples"], call["total_samples"], call["own_line"]) == (0, by_perf, line_of("middle"))
    lines = {row["line"]: row for row in json_lines("annotate", "chain.c", "-i", recording)}
    assert lines[line_of("middle")]["total_samples"] == call["own_line_total_samples"] >= by_perf
    assert re.search(
        rf"% +{line_of('middle')} .*line of middle", perfsym("annotate", "chain.c", "-i", recording).stdout
    )


def test_annotate_reads_aarch64_on_any_host():
    rows = json_lines("annotate", "load_program", *TRACE, "--itrace=i1i")
    expected = by_objdump("aarch64-linux-gnu-objdump", DATA / "root/opt/lld/lib/ld-mini.so", "load_program")
    assert [(row["vaddr"], int(row["opcode"], 16)) for row in rows] == [
        (address, int(code, 16)) for address, code, _ in expected
    ]
    assert sum(row["samples"] for row in rows) == sum(row["sym"] == "load_program" for row in EXECUTED)


def test_source_is_found_elsewhere(tmp_path):
    recording = record(tmp_path / "perf.data", build_chain(tmp_path, f"-fdebug-prefix-map={PROGRAMS}=/gone"))
    assert "--source-map" in perfsym("annotate", "spin", "-i", recording).stderr
    assert (
        "value * value % 1000003"
        in perfsym("annotate", "spin", "-i", recording, "--source-map", f"/gone={PROGRAMS}").stdout
    )


def test_only_disassembly_needs_llvm():
    env = {"PERFSYM_LLVM": "/nonexistent"}
    assert "/nonexistent" in perfsym("disasm", *TRACE, env=env, status=1).stderr
    assert samples_of(*TRACE[1:], env=env)


@needs_corpus
def test_branches_lead_on_with_separate_code():
    assert_branches_lead_on(json_lines("disasm", "--symfs", "../root", cwd=CORPUS / "etm/separate-code"))


@needs_corpus
@pytest.mark.parametrize(
    "name, expected",
    [
        ("perf_etm", "no code at 0x582b2b1000 (/data/local/tmp/etm_test_loop)"),
        ("perf_kernel", "15320"),
        ("perf_with_missing_aux_data", "trace lost"),
    ],
)
def test_traces_from_real_hardware(tmp_path, name, expected):
    arguments = ["disasm", "-i", CORPUS / f"etm/_hardware/{name}.data", "--symfs", tmp_path]
    assert expected in perfsym(*arguments).stdout and not any("ip" in row for row in json_lines(*arguments))
