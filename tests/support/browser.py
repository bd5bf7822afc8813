"""Opens a page in Chromium, from a server on loopback, and says what the browser saw."""

import html
import json
import re
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.browser_drivers import CHROMIUM_FLAGS, program

# The page goes into a frame, since a window cannot be as narrow as a phone.
_FRAME = """<iframe src="/page" width="WIDTH" height="800" style="border: 0"></iframe><pre></pre>
<script>
onload = () => {
  const frame = frames[0];
  const page = frame.document;
  const all = selector => [...page.querySelectorAll(selector)];
  const shownItems = () => all(".read > div")
    .filter(block => block.offsetHeight).map(block => block.textContent.trim());
  const isCut = cell => cell.getBoundingClientRect().right
    > cell.closest(".scroll").getBoundingClientRect().right + 1;

  all("details").forEach(details => details.open = true);
  const firstItems = shownItems();
  all("select").forEach(menu => menu.selectedIndex = menu.length - 1);
  const links = all("a").map(link => link.getAttribute("href"));
  document.querySelector("pre").textContent = JSON.stringify({
    images: page.images.length,
    broken: [...page.images].filter(image => !image.naturalWidth).map(image => image.alt),
    requests: frame.performance.getEntriesByType("resource").map(request => request.name),
    dead_links: links.filter(to => !to.startsWith("data:") && !page.getElementById(to.slice(1))),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    cut_columns: all(".scroll th").filter(isCut).map(heading => heading.textContent),
    scripts: page.scripts.length,
    items: [firstItems, shownItems()], // at first, and with the last reader chosen
    text: page.body.innerText,
  });
};
</script>"""


def open_page(page, width):
    """Show some HTML in a frame of this width, and return what the script above finds in it."""
    browser = program("chromium", "google-chrome")
    pages = {
        "/": _FRAME.replace("WIDTH", str(width)),
        # Without its content policy, what the page would ask for is seen and not blocked.
        "/page": re.sub('<meta http-equiv="Content-Security-Policy".*?>', "", page),
    }
    with _serving(pages) as url, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [browser, *CHROMIUM_FLAGS, "--dump-dom", f"--user-data-dir={profile}"]
        process = subprocess.run([*command, url], capture_output=True, text=True, timeout=120)
    observations = re.search("<pre>(.*?)</pre>", process.stdout, re.DOTALL)[1]
    return json.loads(html.unescape(observations))


@contextmanager
def _serving(pages):
    """Serve each page under its path on loopback, and yield the server's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
