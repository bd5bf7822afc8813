"""One model and one table, outside any study: a sheet comes in, and goes out with more columns.

`reading` gives the user's table as it is, and `items` finds the sentences, targets and contexts in
it. `scores` or `next_words` has a model read them, `columns` adds the results to the table, and
`writing` saves it.
"""
