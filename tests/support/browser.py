"""Drives headless Chromium through its debugging pipe, and Firefox through Marionette."""

import base64
import json
import os
import socket
import subprocess
import time

KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "Tab": "\ue004", "Backspace": "\ue003", "End": "\ue010"}
KEYS |= {"ArrowLeft": "\ue012", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}


class Browser:
    def open(self, path, fragment=""):
        """Waits until a profile's page has drawn itself."""
        self.go_to("about:blank")
        self.go_to(path.as_uri() + fragment)
        self.wait_for("!document.getElementById('main') || document.body.ariaBusy === 'false'")
        self.evaluate("addEventListener('error', (event) => (document.body.dataset.failure = event.message))")

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not self.evaluate(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.01)

    def text(self, name):
        return self.evaluate(f"((e) => (e.hidden ? '' : e.textContent))(document.getElementById('{name}'))")

    def box(self, selector):
        """Left, top, width and height."""
        rectangle = f"document.querySelector({json.dumps(selector)}).getBoundingClientRect()"
        return self.evaluate(f"(({{x, y, width, height}}) => [x, y, width, height])({rectangle})")

    def click(self, selector, button=0):
        left, top, width, height = self.box(selector)
        self.point(left + width / 2, top + height / 2, True, button)

    def point(self, x, y, clicks=False, button=0):
        self.mouse([("move", x, y), *([("down", x, y), ("up", x, y)] if clicks else [])], button)

    def drag(self, start, end):
        self.mouse([("move", *start), ("down", *start), ("move", *end), ("up", *end)], 0)


class Chromium(Browser):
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
        self.call("Emulation.setDeviceMetricsOverride", width=1200, height=700, deviceScaleFactor=1, mobile=False)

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

    def go_to(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.events.append(self._receive())

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def requests(self):
        return [request["request"]["url"] for request in self.seen("Network.requestWillBeSent")][1:]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert not self.seen("Runtime.exceptionThrown") and "exceptionDetails" not in answer, (self.events, answer)
        return answer["result"].get("value")

    def mouse(self, steps, button):
        name = "none"
        for kind, x, y in steps:
            name = ("left", "middle", "right")[button] if kind == "down" else name
            kinds = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}
            self.call("Input.dispatchMouseEvent", type=kinds[kind], x=x, y=y, button=name, clickCount=1)

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, "" if key in KEYS else key)
            code = {"Enter": 13, "Escape": 27, "Tab": 9, "Backspace": 8, "End": 35}.get(key, 0)
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=code)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


class Firefox(Browser):
    def __init__(self, profile):
        (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
        self._process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--offline", "--profile", profile],
            env=os.environ | {"HOME": str(profile), "MOZ_HEADLESS_WIDTH": "1200", "MOZ_HEADLESS_HEIGHT": "800"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
        while not port.exists() or not port.read_text():
            assert time.monotonic() < deadline and self._process.poll() is None
            time.sleep(0.1)
        self._stream = socket.create_connection(("127.0.0.1", int(port.read_text()))).makefile("rwb")
        self._receive()
        self.call("NewSession")

    def close(self):
        self._process.terminate()
        self._process.wait()
        self._stream.close()

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def call(self, method, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{method}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, failure, result = self._receive()
        assert not failure, failure
        return result

    def go_to(self, url):
        self.call("Navigate", url=url)

    def requests(self):
        return self.evaluate("performance.getEntriesByType('resource').map(({name}) => name)")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def mouse(self, steps, button):
        actions = [
            {"type": "pointerMove", "x": round(x), "y": round(y)}
            if kind == "move"
            else {"type": f"pointer{kind.title()}", "button": button}
            for kind, x, y in steps
        ]
        self.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def press(self, *keys):
        actions = [{"type": kind, "value": KEYS.get(key, key)} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("TakeScreenshot", full=False)["value"]))
