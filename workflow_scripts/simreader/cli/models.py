"""`simreader models` lists the stored models."""


def models() -> None:
    """List the models under results/, with their settings and perplexity."""
    from simreader.runner.stored_models import models_table, stored_folders

    print(models_table(stored_folders()))
