"""Reads the result files of experiment software. A study never names such a format.

`catalogue.py` has two tables, and a program can have a row in either or in both.

`LAB_FORMATS` is for files that are no table with a header. Every text file that a study gives as a
table is offered to each row, and is read as CSV or TSV if none takes it. `linger.py` is an example.
A row has two functions:

- One takes the file's whole text, and says whether the program wrote it. Keep it narrow, since it
  sees users' ordinary tables too.
- The other takes the file's path and text, and returns a record for each reading time, under the
  number of its line in the file (from 1), by which later messages name it. A record maps columns to
  text. Use our names: `reader`, `item`, `condition`, `position` (from 1), `word` and `rt`, and
  where they are known `trial` (the order of reading, from 1) and `correct` (1 or 0). Any further
  column can be used in formulas. For a fault in the file, raise a `SimreaderError` that gives the
  path and the line.

`PROGRAMS` is for tables of trials that are known by their columns, and need some work before each
row is a reading time. `psychopy.py` is an example, and `screens.py` does what such programs share.
"""
