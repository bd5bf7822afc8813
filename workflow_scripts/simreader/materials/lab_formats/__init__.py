"""Reads the result files of experiment software, which are not tables with a header.

A study never names such a format. Every text file that it gives as a table is offered to each row
of `catalogue.LAB_FORMATS`, and is read as CSV or TSV if none takes it.

To add a program, write a module here and give it a row in that table. `linger.py` is an example.
The module has two functions:

- One takes the file's whole text, and says whether the program wrote it. Keep it narrow, since it
  sees users' ordinary tables too.
- The other takes the file's path and text, and returns a record for each reading time, under the
  number of its line in the file (from 1), by which later messages name it. A record maps columns to
  text. Use our names: `reader`, `item`, `condition`, `position` (from 1), `word` and `rt` (in
  milliseconds), and where they are known `trial` (the order of reading, from 1) and `correct` (1 or
  0). Any further column can be used in formulas. For a fault in the file, raise a `SimreaderError`
  that gives the path and the line.

The study's `columns`, `where` and other keys then apply as they do to any table.
"""
