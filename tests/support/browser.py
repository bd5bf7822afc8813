"""Opens a page in Chromium, from a server on loopback, and says what the browser saw."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

# The page goes into a frame, since a window cannot be as narrow as a phone.
_FRAME = """<iframe src="/page" width="WIDTH" height="800" style="border: 0"></iframe><pre></pre>
<script>
onload = () => {
  const frame = frames[0], page = frame.document;
  page.querySelectorAll("details").forEach(each => each.open = true);
  const shownItems = () => [...page.querySelectorAll(".read > div")]
    .filter(each => each.offsetHeight).map(each => each.textContent.trim());
  const items = shownItems();
  page.querySelectorAll("select").forEach(each => each.selectedIndex = each.length - 1);
  const isCut = cell => cell.getBoundingClientRect().right
    > cell.closest(".scroll").getBoundingClientRect().right + 1;
  const links = [...page.querySelectorAll("a")].map(each => each.getAttribute("href"));
  document.querySelector("pre").textContent = JSON.stringify({
    images: page.images.length,
    broken: [...page.images].filter(each => !each.naturalWidth).map(each => each.alt),
    requests: frame.performance.getEntriesByType("resource").map(each => each.name),
    dead_links: links.filter(to => !to.startsWith("data:") && !page.getElementById(to.slice(1))),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    cut_columns: [...page.querySelectorAll(".fit th")].filter(isCut).map(each => each.textContent),
    scripts: page.scripts.length,
    items: [items, shownItems()], // at first, and with the last reader chosen
    text: page.body.innerText,
  });
};
</script>"""
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)


def open_page(page, width):
    """The page loses its content policy, so that what it would ask for is seen and not blocked."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium or Chrome on PATH")
    content = {
        "/": _FRAME.replace("WIDTH", str(width)),
        "/page": re.sub('<meta http-equiv="Content-Security-Policy".*?>', "", page),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in content else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(content.get(self.path, "").encode())

        def log_message(self, *_):
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [browser, *_FLAGS.split(), f"--user-data-dir={profile}"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        command += [f"http://127.0.0.1:{server.server_port}/"]
        output = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
        server.shutdown()
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", output, re.DOTALL)[1]))
