"""Checks that hold for any report: of its links, of its printed pages and of its LaTeX."""

import html
import json
import re
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path

from support.browser_drivers import program, wait_until

_POINTS_PER_MM = 72 / 25.4
_MARGIN = 15 * _POINTS_PER_MM  # at the sides
# All of the page's text that paper should have: also what is folded away, or must be scrolled to.
_TEXT_FOR_PAPER = """(() => {
  const page = document.querySelector("main").cloneNode(true);
  page.querySelectorAll("style, .back, .files, .menu, .read > :not(:first-child)")
    .forEach(part => part.remove());
  return page.textContent;
})()"""


def click(browser, element):
    """Click with the mouse on what a JavaScript expression gives, and return that link's text."""
    x, y, text = browser.evaluate(f"""(link => {{
      link.scrollIntoView({{block: "center"}});
      const box = link.getClientRects()[0];
      return [box.x + box.width / 2, box.y + box.height / 2, link.textContent];
    }})({element})""")
    browser.click_at(x, y)
    return " ".join(text.split())


def follow(browser, link):
    """Click on a link within the page, and return its text and that of the part which it shows."""
    address = browser.evaluate(f"{link}.hash")
    text = click(browser, link)
    wait_until(lambda: browser.evaluate("location.hash") == address)
    is_shown, target = browser.evaluate("""(part => {
      const box = part.getBoundingClientRect();
      return [box.height > 0 && box.top > -1 && box.top < innerHeight, part.innerText];
    })(document.querySelector(":target"))""")
    assert is_shown, address
    return text, " ".join(target.split())


def follow_links_of_findings(browser):
    """Follow each finding's links and come back by the link there. Return each one's links' texts."""
    texts = []
    for place in range(browser.evaluate("document.querySelectorAll('.stated').length")):
        finding = f"document.querySelectorAll('.stated')[{place}]"
        sentences = " ".join(browser.evaluate(f"{finding}.firstElementChild.innerText").split())
        texts.append([])
        for position in range(browser.evaluate(f"{finding}.querySelectorAll('a').length")):
            text, target = follow(browser, f"{finding}.querySelectorAll('a')[{position}]")
            assert re.match(rf"{text}\b", target), (text, target)
            _, back = follow(browser, "document.querySelector(':target .back')")
            assert sentences in back
            texts[-1].append(text)
    return texts


def download(browser, name):
    """Click on the link that offers a file, and return what the browser has saved."""
    click(browser, f"document.querySelector({json.dumps(f'a[download={json.dumps(name)}]')})")
    path = browser.downloads / name
    return wait_until(lambda: path.exists() and path.read_bytes())


def faults_in_print(browser, pdf):
    """Print the open page into the file `pdf`, and return what is wrong with the paper."""
    wanted = _characters(browser.evaluate(_TEXT_FOR_PAPER))
    heading_width = browser.evaluate("""(() => {
      const heading = document.querySelector("h1"), text = document.createRange();
      text.selectNodeContents(heading);
      return text.getBoundingClientRect().width / parseFloat(getComputedStyle(heading).fontSize);
    })()""")
    pdf.write_bytes(browser.print_on_a4())
    boxes = subprocess.check_output([program("pdftotext"), "-bbox", pdf, "-"], text=True)

    faults = []
    sizes = re.findall(r'<page width="([\d.]+)" height="([\d.]+)"', boxes)
    if any(abs(float(width) - 595) > 2 or abs(float(height) - 842) > 2 for width, height in sizes):
        faults.append("The paper is not A4.")
    words = re.findall(r'<word xMin="(\S+)" yMin="\S+" xMax="(\S+)" yMax="\S+">(.*?)</word>', boxes)
    for left, right, word in words:
        if float(left) < _MARGIN - 2 or float(right) > 595 - _MARGIN + 2:
            faults.append(f"In the margin: {word}")
    if lost := wanted - _characters(html.unescape("".join(word for _, _, word in words))):
        faults.append(f"Not printed: {dict(lost)}")
    # Chromium shrinks a page that is too wide. The heading, of one word, should have 22 points.
    if (float(words[0][1]) - float(words[0][0])) / heading_width < 21.5:
        faults.append("The page was shrunk.")
    return faults


def _characters(text):
    """Count a text's letters and digits. Lines and ligatures do not change that count."""
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def overfull_lines(tables, class_options="10pt"):
    """Compile some LaTeX files in the class `article`, and return TeX's words on any overfull line."""
    body = "".join(path.read_text() for path in tables)
    Path("all.tex").write_text(
        rf"\documentclass[{class_options}]{{article}}\usepackage{{booktabs,longtable}}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    for _ in range(2):  # A `longtable` knows its widths only in the second run.
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert process.returncode == 0, process.stdout[-2000:]
    return re.findall(r"^Overfull \\hbox.*", process.stdout, re.MULTILINE)
