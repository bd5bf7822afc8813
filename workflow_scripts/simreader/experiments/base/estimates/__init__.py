"""An experiment answers its questions once, in its table of estimates.

The findings, the first figure, the sentences for a paper and the R script all read or give that
table. `plan` adds its jobs, `table` gathers the kind's findings, `verdicts` judges them as one
family of tests, and `figure` draws them. `columns` describes the table.
"""
