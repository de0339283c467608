"""Headless Chromium, driven through the pipe of its DevTools protocol. All tests share one."""

import atexit
import base64
import functools
import itertools
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
PHONE = 390
PATIENCE = 120
MARKUP = "</script><b id=injected>x</b>"
HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const seen = (selector) => all(selector).filter((e) => e.checkVisibility()).map((e) => e.innerText);
const click = (selector) => all(selector)[0].click();
const type = (selector, text) => {
  all(selector)[0].value = text;
  all(selector)[0].dispatchEvent(new Event("input", {bubbles: true}));
};
const inView = (selector) => {
  const {top, left, bottom, right, height} = all(selector)[0].getBoundingClientRect();
  return height > 0 && top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
};
const found = {};
"""
KEY_CODES = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}

needs_browser = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")


def browse(path, script, **screen):
    """Open a page, run a script on it, and return what that put in `found`."""
    return Page(path, **screen).run(script)


class Page:
    """A file, opened in the one tab. An error in the page's own scripts fails the test."""

    def __init__(self, path, width=1200, dark=False, fragment=""):
        self._tab = _tab()
        self._tab.load("Page.navigate", url="about:blank")
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self._tab.call("Emulation.setDeviceMetricsOverride", **screen)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self._tab.call("Emulation.setEmulatedMedia", features=[scheme])
        self._tab.load("Page.navigate", url=Path(path).absolute().as_uri() + fragment)

    def run(self, script):
        """Run a script, which may `await`, and return what it put in `found`."""
        code = f"(async () => {{{HELPERS}{script}; return found}})()"
        reply = self._tab.call(
            "Runtime.evaluate", expression=code, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, reply["exceptionDetails"]
        return reply["result"]["value"]

    def press(self, *keys):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            text = "\r" if key == "Enter" else ""
            self._tab.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self._tab.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def reload(self):
        self._tab.load("Page.reload")

    def leave_and_go_back(self):
        history = self._tab.call("Page.getNavigationHistory")
        self._tab.load("Page.navigate", url="about:blank")
        entry = history["entries"][history["currentIndex"]]
        self._tab.load("Page.navigateToHistoryEntry", entryId=entry["id"])

    def spoken(self):
        """The role and the name of everything that a screen reader is given."""
        nodes = self._tab.call("Accessibility.getFullAXTree")["nodes"]
        return [(n["role"]["value"], n["name"]["value"]) for n in nodes if not n["ignored"]]

    def screenshot(self, path):
        size = self._tab.call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self._tab.call(
            "Page.captureScreenshot", clip=size | {"scale": 1}, captureBeyondViewport=True
        )
        Path(path).write_bytes(base64.b64decode(shot["data"]))


class _Tab:
    def __init__(self):
        self._profile = tempfile.mkdtemp()
        command = [
            # Chromium reads the protocol from descriptor 3, and answers on 4.
            *("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", BROWSER),
            *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
            *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            "--disable-features=BackForwardCache",  # so that Back runs the page's scripts again
            f"--user-data-dir={self._profile}",
            "--remote-debugging-pipe",
        ]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0)
        atexit.register(self._close)
        self._unread, self._numbers, self._session = b"", itertools.count(), {}
        self._loaded = False
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def call(self, method, **parameters):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters} | self._session
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != number:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def load(self, method, **parameters):
        self._loaded = False
        self.call(method, **parameters)
        while not self._loaded:
            self._receive()

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            data = self._process.stdout.read(1 << 20)
            assert data, "Chromium ended"
            self._unread += data
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        self._loaded |= message.get("method") == "Page.loadEventFired"
        return message

    def _close(self):
        self._process.terminate()
        self._process.communicate()
        shutil.rmtree(self._profile, ignore_errors=True)


_tab = functools.cache(_Tab)
