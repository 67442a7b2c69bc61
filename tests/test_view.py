"""What `view` writes and says. tests/clients/test_pages.py drives the page."""

import base64
import gzip
import json
import re
import time

from forge import Recording
from tools import DEMO, perfsym
from toy import record_stacks


def test_the_browser_is_opened(tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" >"$0.part" && mv "$0.part" "$0.told"\n')
    browser.chmod(0o755)
    perfsym("view", *DEMO, "--no-open", "-o", "unseen.html", cwd=tmp_path, env={"BROWSER": str(browser)})
    perfsym("view", *DEMO, cwd=tmp_path, env={"BROWSER": str(browser)})
    told, deadline = tmp_path / "browser.told", time.monotonic() + 60
    while not told.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert told.read_text() == f"{tmp_path}/profile.html\n"


def test_very_many_samples_are_merged_and_keep_their_sum(tmp_path):
    recording = record_stacks(Recording(), tmp_path, {"main": 1}, period=1)
    recording.records.append(recording.records[-1] * 1_299_999)
    result = perfsym("view", "-i", recording.write(tmp_path), "-o", "-")
    columns = json.loads(re.search(r"^const data = (.*);$", result.stdout, re.MULTILINE)[1])["columns"]
    for name in "weight", "count":
        count, packed = columns[name]
        assert count < 1_250_000 and sum(gzip.decompress(base64.b64decode(packed + "=="))) == 1_300_000
    assert "merged" in result.stderr
