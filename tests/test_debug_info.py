"""Compares each form of debug information with llvm-symbolizer, at every instruction."""

import json
import re
import subprocess

import pytest
from tools import ENVIRONMENT, PERFSYM, build_id_of, build_work, newest, perfsym, run, symbols_of


def addresses_in(binary):
    listing = run("objdump", "-d", "--no-show-raw-insn", binary).stdout
    functions = re.findall(r"^\w+ <(main[\w.]*|_ZN4work[\w.]*)>:\n((?:.+\n)+)", listing, re.M)
    addresses = [
        "0x" + address
        for _, body in functions
        for address, text in re.findall(r"^ +(\w+):\t(.*)", body, re.M)
        if "nop" not in text and "xchg" not in text
    ]
    assert len(addresses) > 30
    return addresses


def by_llvm(binary, addresses):
    answers = json.loads(
        run(newest("llvm-symbolizer"), "--output-style=JSON", "--no-demangle", "-e", binary, *addresses).stdout
    )
    return [
        [
            (frame["FunctionName"].removesuffix(".cold") or "??", frame["FileName"] or "??", frame["Line"])
            for frame in answer["Symbol"]
        ]
        for answer in answers
    ]


def by_perfsym(binary, addresses, *options):
    text = perfsym("addr2line", "-afi", "-e", binary, *options, input="\n".join(addresses).encode()).stdout
    return [
        [
            (name.removesuffix(".cold"), file, int(line.replace("?", "0")))
            for name, file, line in re.findall(r"(.+)\n(.+):(\d+|\?).*\n", answer)
        ]
        for answer in re.split(r"^0x\w+\n", text, flags=re.M)[1:]
    ]


@pytest.mark.parametrize(
    "command",
    [
        "g++ -gdwarf-4",
        "g++ -gdwarf-5",
        "g++ -gdwarf64",
        "g++ -flto",
        "g++ -gz=zlib",
        "g++ -m32",
        "g++ -gsplit-dwarf",
        "g++ -gdwarf-4 -gsplit-dwarf",
        "clang++ -gdwarf-4",
        "clang++ -gdwarf-5",
        "clang++ -gsplit-dwarf",
        "clang++ -flto -fuse-ld=gold",
        "clang++ -ffunction-sections -fuse-ld=lld -Wl,--gc-sections",
    ],
)
def test_compilers_and_versions(tmp_path, command):
    binary = build_work(tmp_path, *command.split())
    addresses = addresses_in(binary)
    # llvm-symbolizer cannot follow gcc's split DWARF 5, but that does not change the code.
    (tmp_path / "whole").mkdir()
    whole = build_work(tmp_path / "whole", *command.replace(" -gsplit-dwarf", "").split())
    expected = by_llvm(whole, addresses)
    assert max(map(len, expected)) >= 3
    assert by_perfsym(binary, addresses) == expected


@pytest.mark.parametrize(
    "steps",
    [
        "objcopy --compress-debug-sections=zstd work",
        "objcopy --only-keep-debug work apart && strip work && objcopy --add-gnu-debuglink=apart work",
        "mkdir -p debug/.build-id/${ID:0:2} && objcopy --only-keep-debug work debug/.build-id/${ID:0:2}/${ID:2}.debug"
        " && strip work",
        "cp work twin && dwz -m common -M $PWD/common work twin",
    ],
)
def test_debug_information_that_was_moved(tmp_path, steps):
    binary = build_work(tmp_path, "g++")
    addresses = addresses_in(binary)
    expected = by_llvm(binary, addresses)
    run("bash", "-c", f"mkdir debug && {steps}", cwd=tmp_path, env={"ID": build_id_of(binary)})
    assert by_perfsym(binary, addresses, "--debug-dir", tmp_path / "debug") == expected


def test_a_package_of_split_units(tmp_path):
    binary = build_work(tmp_path, "clang++", "-gsplit-dwarf")
    addresses = addresses_in(binary)
    expected = by_llvm(binary, addresses)
    run("sh", "-c", f"{newest('llvm-dwp')} -e work -o work.dwp && rm *.dwo", cwd=tmp_path)
    assert max(map(len, expected)) >= 3 and by_perfsym(binary, addresses) == expected


def test_mini_debug_info_names_a_stripped_file(tmp_path):
    binary = build_work(tmp_path, "g++")
    main, _ = symbols_of(binary)["main"]
    run(
        "sh",
        "-c",
        "objcopy --only-keep-debug work mini && strip -g mini && xz mini && strip work && "
        "objcopy --add-section .gnu_debugdata=mini.xz work",
        cwd=tmp_path,
    )
    assert perfsym("addr2line", "-f", "-e", binary, hex(main)).stdout == "main\n??:?\n"


@pytest.mark.parametrize("flags", ["", "-a", "-f", "-afiC", "-pfis", "-apf"])
def test_addr2line_prints_as_binutils(tmp_path, flags):
    binary = build_work(tmp_path, "g++", "-gdwarf-4")
    arguments = [
        "-e",
        binary,
        *flags.split(),
        hex(symbols_of(binary)["main"][0]),
        "0",
        next(hex(address) for name, (address, _) in symbols_of(binary).items() if "complain" in name),
    ]
    assert perfsym("addr2line", *arguments).stdout == run("addr2line", *arguments).stdout


def test_addr2line_answers_before_its_input_ends(tmp_path):
    binary = build_work(tmp_path, "g++")
    with subprocess.Popen(
        [PERFSYM, "addr2line", "-f", "-e", binary],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=ENVIRONMENT,
        bufsize=0,
    ) as child:
        child.stdin.write(b"%x\n" % symbols_of(binary)["main"][0])
        assert child.stdout.readline() == b"main\n"
