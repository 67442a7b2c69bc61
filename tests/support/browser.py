"""Drives headless Chromium through its debugging pipe."""

import base64
import json
import os
import subprocess


class Browser:
    def __init__(self, profile):
        commands, self._commands = os.pipe()
        answers, answers_end = os.pipe()
        self._answers = os.fdopen(answers, "rb")
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            f"--user-data-dir={profile}",
            "--remote-debugging-pipe",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ]
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *flags],
            stdin=commands,
            stdout=answers_end,
            stderr=subprocess.DEVNULL,
        )
        os.close(commands)
        os.close(answers_end)
        self.events, self._session, self._count = [], {}, 0
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1200, height=500, deviceScaleFactor=1, mobile=False)

    def close(self):
        self._session = {}
        self.call("Browser.close")
        self._process.wait()
        os.close(self._commands)
        self._answers.close()

    def _receive(self):
        return json.loads(b"".join(iter(lambda: self._answers.read(1) or b"\0", b"\0")))

    def call(self, method, **parameters):
        self._count += 1
        os.write(
            self._commands,
            json.dumps({"id": self._count, "method": method, "params": parameters, **self._session}).encode() + b"\0",
        )
        while (message := self._receive()).get("id") != self._count:
            self.events.append(message)
        return message["result"]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self._receive())

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def point(self, x, y, clicks=False):
        for kind in ["mouseMoved", *(["mousePressed", "mouseReleased"] if clicks else [])]:
            self.call(
                "Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left" if clicks else "none", clickCount=1
            )

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
