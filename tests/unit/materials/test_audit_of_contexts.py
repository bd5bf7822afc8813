"""The audit notices a context that only some of an item's conditions have."""

from simreader.materials.audit import design_faults
from support.table_files import HEADER, as_csv, read_content


def test_the_audit_names_items_with_a_context_in_only_some_conditions():
    rows = [
        [1, "a", "[One]", "Hi."],
        [1, "b", "[Two]", ""],
        [2, "a", "[A]", ""],
        [2, "b", "[B]", ""],
    ]
    items = read_content(as_csv([[*HEADER[:3], "context"], *rows])).cells
    [(kind, _, details)] = design_faults("items.csv", items, ["a", "b"])
    assert kind == "uneven context"
    assert details.endswith("in 1")
