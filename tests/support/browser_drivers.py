"""Drives a headless Chromium or Firefox, each by its own protocol, to use a page as a reader does.

Both open only a local file, in a new profile and with their background networking off.
"""

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_PATIENCE = 120  # seconds
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()
if os.geteuid() == 0:  # Chromium does not start as root without this.
    CHROMIUM_FLAGS.append("--no-sandbox")
_FIREFOX_SETTINGS = {
    "marionette.port": 0,  # It picks a free one on loopback, and writes that into its profile.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "dom.push.connection.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}


def program(*names):
    """Return the first of these programs on PATH. Without any, a test skips, but fails in CI."""
    paths = [path for name in names if (path := shutil.which(name))]
    if not paths:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on PATH")
    return paths[0]


def wait_until(condition):
    """Return the first true value of a function, which a browser is about to make so."""
    deadline = time.monotonic() + _PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The browser did not answer."
        time.sleep(0.05)
    return value


@contextmanager
def _running(command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **(quiet | options)) as process:
        try:
            yield process
        finally:
            process.terminate()


class Chromium:
    """It speaks the DevTools protocol over a pair of pipes."""

    def __init__(self, process, downloads):
        self.downloads = downloads
        self._process = process
        self._unread = b""
        self._session = {}
        self._call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)

    @classmethod
    @contextmanager
    def started(cls):
        browser = program("chromium", "google-chrome")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            flags = [
                *CHROMIUM_FLAGS,
                "--remote-debugging-pipe",
                f"--user-data-dir={folder}/profile",
            ]
            # It reads from the descriptor 3 and writes to 4.
            command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", browser, *flags]
            with _running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
                yield cls(process, Path(folder, "downloads"))

    def _call(self, method, **parameters):
        request = {"id": 1, "method": method, "params": parameters} | self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        reply = {}
        while "id" not in reply:  # The others are events.
            while b"\0" not in self._unread:
                more = self._process.stdout.read1(1 << 20)
                assert more, "Chromium has ended."
                self._unread += more
            message, _, self._unread = self._unread.partition(b"\0")
            reply = json.loads(message)
        assert "result" in reply, reply
        return reply["result"]

    def open(self, path, width=1280):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **metrics)
        address = path.resolve().as_uri()
        self._call("Page.navigate", url=address)
        is_loaded = f"location.href == {json.dumps(address)} && document.readyState == 'complete'"
        wait_until(lambda: self.evaluate(is_loaded))

    def evaluate(self, expression):
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def click_at(self, x, y):
        for event in ("mousePressed", "mouseReleased"):
            self._call(
                "Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=1
            )

    def print_on_a4(self):
        return base64.b64decode(self._call("Page.printToPDF", preferCSSPageSize=True)["data"])


class Firefox:
    """It speaks Marionette's protocol on loopback."""

    def __init__(self, stream, downloads):
        self.downloads = downloads
        self._stream = stream
        self._read()  # its greeting
        self._call("NewSession")

    @classmethod
    @contextmanager
    def started(cls):
        browser = program("firefox-esr", "firefox")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            downloads = Path(folder, "downloads")
            downloads.mkdir()
            settings = _FIREFOX_SETTINGS | {"browser.download.dir": str(downloads)}
            lines = [f'user_pref("{key}", {json.dumps(value)});' for key, value in settings.items()]
            Path(folder, "user.js").write_text("\n".join(lines))
            command = [browser, "--headless", "--marionette", "--no-remote", "--profile", folder]
            with _running(command, env=os.environ | {"HOME": folder}):
                port_file = Path(folder, "MarionetteActivePort")
                port = wait_until(lambda: port_file.exists() and port_file.read_text())
                address = ("127.0.0.1", int(port))
                with socket.create_connection(address, _PATIENCE) as connection:
                    yield cls(connection.makefile("rwb"), downloads)

    def _read(self):
        length = b""
        while (character := self._stream.read(1)) != b":":
            assert character, "Firefox has ended."
            length += character
        return json.loads(self._stream.read(int(length)))

    def _call(self, method, **parameters):
        request = json.dumps([0, 1, f"WebDriver:{method}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(request), request))
        self._stream.flush()
        _, _, error, reply = self._read()
        assert not error, error
        return reply

    def open(self, path, width=1280):
        self._call("SetWindowRect", width=width, height=900)
        self._call("Navigate", url=path.resolve().as_uri())

    def evaluate(self, expression):
        return self._call("ExecuteScript", script=f"return ({expression})", args=[])["value"]

    def click_at(self, x, y):
        steps = [
            {"type": "pointerMove", "x": round(x), "y": round(y)},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self._call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def print_on_a4(self):
        a4 = {"width": 21.0, "height": 29.7}
        reply = self._call("Print", page=a4, shrinkToFit=False, background=True)
        return base64.b64decode(reply["value"])
