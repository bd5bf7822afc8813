"""Prints the study file's reference page, with the keys of all built-in kinds of experiment.

After a change to a schema, rewrite the page with:

    ./run exec python -m simreader.runner.study_reference > docs/reference/study.md
"""

from simreader.config.reference import reference_page
from simreader.config.schema import Study
from simreader.experiments import load_kinds
from simreader.experiments.base.kind import schema_of


def built_in_schema() -> type[Study]:
    """Return the schema of a study that has no plugins."""
    return schema_of(load_kinds({}))


if __name__ == "__main__":
    print(reference_page(built_in_schema()), end="")
