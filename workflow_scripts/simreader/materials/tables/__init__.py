"""Reads the tables that users bring, as people and programs save them.

`sheets.read_sheet` is the way in. It finds the header (`header`) among the rows of a text file, a
workbook or an R file (`delimited`, `workbooks`, `rds`), puts the cells under our names for the
columns (`user_table`), and rearranges them as the study says (`reshape`, with `wide` and
`item_layouts`). `joining` makes one table of several files.
"""

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".rds")
