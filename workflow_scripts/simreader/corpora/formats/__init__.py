"""Reads each format in which a corpus can come.

`readers.read_passages` is the way in. It opens a source through any compression and archives
(`archives`), looks up each file's format in `catalogue.FORMATS`, and calls that format's reader.

To add a format, write a module here and give it a row in `catalogue.FORMATS`. `conllu.py` is an
example. The module has:

- A reader, which takes one unpacked file (a `Member`) and yields `Passage`s of raw sentences.
  `member.lines()` gives the file's text, and `member.stream` its bytes. `article_passages` and
  `sentence_passages` in `passages.py` split paragraphs into sentences. Yield as you read, since a
  source may not fit in memory. For a fault in the file, raise a `SimreaderError` that gives
  `member.name`.
- If `format: auto` should find it, a function that says whether a `Member` has the format. It may
  look at `member.head`, `member.start` and `member.first_lines`, and must not read the stream. Keep
  it narrow: a text's hash does not cover the detected format, so a file that is now read as plain
  text would be read differently under the same hash.

Planning imports these modules, so import a large library inside the function that uses it.
"""
