"""Headless Chromium, driven through chromedriver with real keys and clicks. Both must be on PATH."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Chromium would ignore searches that come faster than a person's.
    "--disable-ipc-flooding-protection",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
ENTER, TAB, SHIFT, CONTROL, RELEASE = "\ue007", "\ue004", "\ue008", "\ue009", "\ue000"


def send(url, body=None, method="POST"):
    request = urllib.request.Request(url, json.dumps(body or {}).encode(), method=method)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=300) as reply:
            return json.load(reply)["value"]
    except urllib.error.HTTPError as error:
        raise AssertionError(json.load(error)["value"]["message"]) from None


class Browser:
    def __init__(self, session):
        self.session = session

    def command(self, path, **body):
        return send(f"{self.session}/{path}", body)

    def open(self, page, view="", width=1400, height=900):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.command("goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=metrics)
        self.command("url", url="about:blank")
        self.command("url", url=page.as_uri() + view)

    def run(self, script, *arguments):
        return self.command("execute/sync", script=script, args=arguments)

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector
        )

    def text(self, selector):
        return self.texts(selector)[0]

    def act_on(self, selector, action, **body):
        (found,) = self.command("element", using="css selector", value=selector).values()
        self.command(f"element/{found}/{action}", **body)

    def click(self, selector):
        self.act_on(selector, "click")

    def press(self, selector, keys):
        self.act_on(selector, "value", text=keys)

    def paste(self, text):
        self.command("goog/cdp/execute", cmd="Input.insertText", params={"text": text})

    def errors(self):
        """What the console has had since the last call."""
        return [entry["message"] for entry in self.command("se/log", type="browser")]


@contextlib.contextmanager
def chromium():
    options = {"binary": shutil.which("chromium"), "args": FLAGS}
    wanted = {"goog:chromeOptions": options, "timeouts": {"script": 300_000}}
    with subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            started = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            sessions = f"http://127.0.0.1:{next(filter(None, started))[1]}/session"
            session = sessions + "/" + send(sessions, {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
            try:
                yield Browser(session)
            finally:
                send(session, method="DELETE")
        finally:
            driver.terminate()
