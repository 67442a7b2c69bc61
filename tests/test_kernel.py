"""The recording says where the kernel and its modules were; kallsyms only says what is in them."""

import gzip
import struct

import forge
import pytest
from forge import Recording
from tools import json_lines, line_of, names, perfsym, run, samples_of, symbols_of, PROGRAMS

TEXT, MODULE = 0xFFFFFFFF81000000, 0xFFFFFFFF8A000000


def kallsyms(text=TEXT, module=MODULE):
    rows = [
        (text, "T _text"),
        (text + 0x100, "T schedule"),
        (text + 0x200, "T last_function"),
        (text + 0x1000, "T _etext"),
        (text + 0x5000, "T start_kernel"),
        (text + 0x6000, "T _einittext"),
        (module + 0x10, "t disk_open\t[disk]"),
        (module + 0x1200, "t disk_read\t[disk]"),
        (module + 0x1300, "t disk_close\t[disk]"),
    ]
    return "".join(f"{address:016x} {rest}\n" for address, rest in rows)


def kernel_recording(*addresses, guest=False):
    options = {"mode": forge.GUEST_KERNEL, "pid": 0} if guest else {}
    recording = Recording().kernel_mmap(TEXT, 0x1000, TEXT, f"[{'guest.' * guest}kernel.kallsyms]_text", **options)
    recording.kernel_mmap(MODULE, 0x4000, 0, "[disk]", **options)
    for address in addresses:
        recording.sample(address, mode=options.get("mode", forge.KERNEL))
    return recording


def innermost(path, *arguments):
    return [sample["frames"][0]["sym"] or sample["frames"][0]["reason"] for sample in samples_of(path, *arguments)]


@pytest.mark.parametrize("guest", [False, True])
@pytest.mark.parametrize(
    "text, module",
    [(TEXT, MODULE), (TEXT, MODULE + 0x7000), (TEXT, MODULE - 0x7000), (TEXT + 0x2000000, MODULE + 0x1000)],
)
def test_a_reloaded_module_and_a_moved_kernel_keep_their_names(tmp_path, guest, text, module):
    (tmp_path / "kallsyms").write_text(kallsyms(text, module))
    path = kernel_recording(0xFFFFFFFF8A001234, TEXT + 0x110, MODULE + 0x8234, MODULE + 4, guest=guest).write(tmp_path)
    assert innermost(path, f"--{'guest' * guest}kallsyms", tmp_path / "kallsyms") == [
        "disk_read",
        "schedule",
        "kernel-not-mapped",
        "no-symbol",
    ]


@pytest.mark.parametrize("loads, expected", [(False, "disk_read"), (True, "module-replaced")])
def test_a_module_does_not_give_its_names_to_its_successor(tmp_path, loads, expected):
    """By now `net` lies where `disk` was, and `disk` elsewhere. If that happened while recording, either has run."""
    listed = kallsyms(module=MODULE + 0x7000).replace("last_function", "load_module")
    (tmp_path / "kallsyms").write_text(listed + f"{MODULE + 0x10:016x} t net_poll\t[net]\n")
    path = kernel_recording(MODULE + 0x1234, TEXT + (0x210 if loads else 0x110)).write(tmp_path)
    assert innermost(path, "--kallsyms", tmp_path / "kallsyms")[0] == expected


def test_start_up_code_behind_the_mapped_text_is_named(tmp_path):
    (tmp_path / "kallsyms").write_text(kallsyms())
    path = kernel_recording(TEXT + 0x5010, TEXT + 0x2000).write(tmp_path)
    assert innermost(path, "--kallsyms", tmp_path / "kallsyms") == ["start_kernel", "kernel-not-mapped"]


def test_a_guest_without_maps_takes_them_from_its_files(tmp_path):
    (tmp_path / "7/proc").mkdir(parents=True)
    (tmp_path / "7/proc/kallsyms").write_text(kallsyms(module=MODULE + 0x7000))
    (tmp_path / "7/proc/modules").write_text(f"disk 16384 0 - Live {MODULE:#x}\n")
    path = (
        Recording()
        .sample(MODULE + 0x1234, mode=forge.GUEST_KERNEL)
        .sample(TEXT + 0x110, mode=forge.GUEST_KERNEL)
        .write(tmp_path)
    )
    for arguments in (
        ["--guestmount", tmp_path],
        ["--guestkallsyms", tmp_path / "7/proc/kallsyms", "--guestmodules", tmp_path / "7/proc/modules"],
    ):
        assert innermost(path, *arguments) == ["disk_read", "schedule"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"".join(reversed(text.splitlines(True))),
        gzip.compress,
        lambda text: text + b"ffffffff8a00",
        lambda text: b"\xef\xbb\xbf" + text,
    ],
)
def test_a_kallsyms_that_was_copied_around(tmp_path, change):
    (tmp_path / "kallsyms").write_bytes(change(kallsyms().encode()))
    path = kernel_recording(MODULE + 0x1234, TEXT + 0x110).write(tmp_path)
    assert innermost(path, "--kallsyms", tmp_path / "kallsyms") == ["disk_read", "schedule"]


def test_hidden_addresses_give_one_warning(tmp_path):
    (tmp_path / "kallsyms").write_text("".join("0" * 16 + line[16:] for line in kallsyms().splitlines(True)))
    arguments = [kernel_recording(MODULE + 0x1234, TEXT + 0x110).write(tmp_path), "--kallsyms", tmp_path / "kallsyms"]
    assert innermost(*arguments) == ["kallsyms-restricted"] * 2
    assert perfsym("script", "-i", *arguments).stderr.count("kptr_restrict") == 1
    assert json_lines("doctor", "-i", *arguments)[1]["cause"] == "kallsyms-restricted"


def test_another_machines_recording_never_gets_this_kernels_names(tmp_path):
    assert innermost(kernel_recording(TEXT + 0x110).write(tmp_path)) == ["no-kernel-symbols"]


def test_kallsyms_is_not_opened_without_a_kernel_sample(tmp_path):
    path = kernel_recording().sample(0x10).write(tmp_path)
    assert "kallsyms" not in perfsym("script", "-i", path, "--kallsyms", tmp_path / "absent").stderr


def test_bpf_programs_come_and_go(tmp_path):
    address = 0xFFFFFFFFC0100000
    recording = kernel_recording(address).ksymbol(address, 64, "bpf_prog_a").sample(address, mode=forge.KERNEL)
    recording.ksymbol(address, 64, "bpf_prog_a", is_removal=True).sample(address, mode=forge.KERNEL)
    recording.ksymbol(address, 64, "bpf_prog_b").sample(address, mode=forge.KERNEL)
    assert innermost(recording.write(tmp_path)) == [
        "kernel-not-mapped",
        "bpf_prog_a",
        "kernel-not-mapped",
        "bpf_prog_b",
    ]


@pytest.mark.parametrize("packer", ["true", "gzip", "xz", "zstd -q --rm"])
def test_a_module_file_gives_inlines_and_lines(tmp_path, packer):
    folder = tmp_path / "lib/modules/6.1.0-test/kernel"
    folder.mkdir(parents=True)
    run("gcc", "-O2", "-g", "-fno-ipa-cp", "-c", "-DLIBRARY", PROGRAMS / "chain.c", "-o", folder / "disk.ko")
    start, size = symbols_of(folder / "disk.ko")["spin"]
    run(*packer.split(), folder / "disk.ko")
    path = kernel_recording(*range(MODULE + start, MODULE + start + size)).write(tmp_path)
    samples = samples_of(path, "--symfs", tmp_path)
    assert {names(sample)[-1] for sample in samples} == {"spin"}
    assert {sample["frames"][0]["line"] for sample in samples if names(sample)[0] == "mix"} == {line_of("mix")}


def test_explain_shows_the_shift(tmp_path):
    (tmp_path / "kallsyms").write_text(kallsyms(module=MODULE + 0x7000))
    (answer,) = json_lines(
        "explain", "0xffffffff8a001234", "-i", kernel_recording().write(tmp_path), "--kallsyms", tmp_path / "kallsyms"
    )
    assert (answer["shift"], answer["sym"]) == ("+0x7000", "disk_read")


@pytest.mark.parametrize("guest", [False, True])
def test_a_vmlinux_is_moved_to_the_recorded_address(tmp_path, guest):
    source = (
        ".globl _text\n_text: .skip 0x100\n.type schedule, @function\nschedule: .skip 0x100\n.size schedule, 0x100\n"
    )
    flags = ["-nostdlib", "-static", f"-Wl,-e_text,-Ttext={TEXT + 0x3000000:#x}"]
    run("gcc", *flags, "-xassembler", "-", "-o", tmp_path / "vmlinux", input=source.encode())
    path = kernel_recording(TEXT + 0x110, TEXT + 0x210, guest=guest).write(tmp_path)
    assert innermost(path, f"--{'guest' * guest}vmlinux", tmp_path / "vmlinux") == ["schedule", "no-symbol"]


def test_the_kallsyms_that_perf_record_kcore_saved(tmp_path):
    (tmp_path / "kcore_dir").mkdir()
    (tmp_path / "kcore_dir/kallsyms").write_text(kallsyms())
    kernel_recording(TEXT + 0x110, MODULE + 0x1234).write(tmp_path, "data")
    assert innermost(tmp_path) == ["schedule", "disk_read"]


@pytest.mark.parametrize("running, name", [("ab", "disk_read"), ("cd", "no-module-symbols")])
def test_a_running_module_of_another_build_gives_no_names(tmp_path, running, name):
    for folder in "proc", "sys/module/disk/notes":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "proc/kallsyms").write_text(kallsyms())
    note = struct.pack("=III4s", 4, 20, 3, b"GNU") + bytes.fromhex(running * 20)
    (tmp_path / "sys/module/disk/notes/.note.gnu.build-id").write_bytes(note)
    path = kernel_recording(MODULE + 0x1234).build_id("[disk]", "ab" * 20, mode=forge.KERNEL).write(tmp_path)
    assert innermost(path, "--kallsyms", tmp_path / "proc/kallsyms") == [name]


def module_lines(name, *rows):
    return "".join(f"{address:016x} {rest}\t[{name}]\n" for address, rest in rows)


def test_a_modules_last_symbol_ends_with_its_page(tmp_path):
    (tmp_path / "kallsyms").write_text(kallsyms())
    path = kernel_recording(MODULE + 0x1FFF, MODULE + 0x2010).write(tmp_path)
    assert innermost(path, "--kallsyms", tmp_path / "kallsyms") == ["disk_close", "no-symbol"]


@pytest.mark.parametrize("place", [MODULE + 0x2000, MODULE + 0x9000, MODULE - 0x3000])
@pytest.mark.parametrize("moved", [0, 0x20000])
def test_start_up_code_of_a_module_is_named_only_from_its_own_load(tmp_path, place, moved):
    starting = [(0, "a disk.c"), (MODULE + moved, "t __pfx_disk_open")]
    starting += [(place + moved, "t disk_probe"), (place + moved + 0x40, "t init_module")]
    (tmp_path / "kallsyms").write_text(kallsyms(module=MODULE + moved) + module_lines("disk", *starting))
    path = kernel_recording(MODULE + 0x1234, place + 0x10).write(tmp_path)
    text, start_up = (sample["frames"][0] for sample in samples_of(path, "--kallsyms", tmp_path / "kallsyms"))
    assert (text["sym"], start_up["sym"]) == ("disk_read", None if moved else "disk_probe")


@pytest.mark.parametrize("place", [MODULE + 0x3000, MODULE + 0x9000])
@pytest.mark.parametrize("text, name", [(TEXT, "net_poll"), (TEXT + 0x200000, None)])
def test_a_module_loaded_during_the_recording_is_named_only_from_that_boot(tmp_path, place, text, name):
    (tmp_path / "kallsyms").write_text(kallsyms(text) + module_lines("net", (place + 0x10, "t net_poll")))
    arguments = [kernel_recording(place + 0x20).write(tmp_path), "--kallsyms", tmp_path / "kallsyms"]
    (frame,) = samples_of(*arguments)[0]["frames"]
    assert frame["sym"] == name
    if name:
        assert (frame["dso"], frame["inferred"]) == ("[net]", "late-module")
        assert json_lines("explain", hex(place + 0x20), "-i", *arguments)[-1]["sym"] == name


def test_a_guest_without_recorded_maps_gets_a_warning(tmp_path):
    (tmp_path / "kallsyms").write_text(kallsyms())
    for recording, warns in (Recording(), True), (kernel_recording(guest=True), False):
        path = recording.sample(TEXT + 0x110, mode=forge.GUEST_KERNEL).write(tmp_path)
        result = perfsym("script", "-i", path, "--guestkallsyms", tmp_path / "kallsyms")
        assert "schedule" in result.stdout and ("cannot be checked" in result.stderr) == warns
