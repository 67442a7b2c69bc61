"""A test that skips itself fails, unless its reason is listed here."""

import os
import re

import pytest

# These may hold even where .ci/run has installed all that it can.
ALWAYS_ALLOWED = [
    "the corpus is not there",
    "hotspot-new is not on PATH",
    "cores go elsewhere",
    "this user may not (see the kernel|make a mount namespace)",
    "perf record -e (?!cpu-clock:u )",  # the kernel's events need privileges
]
# These are for other machines than CI's, which sets PERFSYM_STRICT_SKIPS.
ALLOWED_ELSEWHERE = [
    "perf record .*is not allowed here",
    "there is no apt",
    "scripts/install-data-tools has not been run",
    "could not import 'perfsym'",
    ".*emulat",
    "Debian's compilers for i386 and AArch64",
]


def refuse_unlisted_skip(report):
    allowed = ALWAYS_ALLOWED + ([] if os.environ.get("PERFSYM_STRICT_SKIPS") else ALLOWED_ELSEWHERE)
    if report.skipped and not re.match(f"Skipped: ({'|'.join(allowed)})", report.longrepr[2]):
        report.outcome, report.longrepr = "failed", f"tests/conftest.py does not allow this: {report.longrepr[2]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    refuse_unlisted_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_unlisted_skip((yield).get_result())
