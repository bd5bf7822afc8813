"""A study's report: the tables of its models, its findings and methods, and the HTML page."""
