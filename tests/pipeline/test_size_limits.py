"""Archives and studies that are too large are refused."""

import gzip
import zipfile
from pathlib import Path

import pytest

from simreader.core import limits
from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile
from simreader.corpora.formats.readers import read_passages
from simreader.runner.plan_study import plan_study
from support.helpers import plan_of, tiny_study


def test_archives_past_the_limits_are_refused():
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        archive.writestr("text", b"a\n" * 51_000_000)
    Path("line.gz").write_bytes(gzip.compress(b"a" * 11_000_000))
    nested = b"text"
    for _ in range(limits.ARCHIVE_NESTING + 1):
        nested = gzip.compress(nested)
    Path("nested.gz").write_bytes(nested)
    messages = {
        "bomb.zip": "unpacks to more than 100 MB",
        "line.gz": "a line can have",
        "nested.gz": "nested at most 4",
    }
    for name, message in messages.items():
        with pytest.raises(SimreaderError, match=f"{name}.*{message}"):
            next(read_passages(InputFile(identity="", path=name)))


def test_a_stream_that_does_not_say_its_size_is_stopped_at_the_limit(monkeypatch):
    monkeypatch.setattr("simreader.corpora.formats.archives.ARCHIVE_ALLOWANCE", 1000)
    Path("bomb.gz").write_bytes(gzip.compress(b"a\n" * 10**6))
    with pytest.raises(SimreaderError, match="unpacks to more than"):
        list(read_passages(InputFile(identity="", path="bomb.gz")))


def nested_aliases():
    """Return a few lines of YAML, in which each list repeats the one before it nine times."""
    lines = ["a0: &a0 [x]"]
    for level in range(1, 13):
        aliases = ", ".join([f"*a{level - 1}"] * 9)
        lines.append(f"a{level}: &a{level} [{aliases}]")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(nested_aliases(), "over 200,000 values", id="many values"),
        pytest.param("#" * 2_000_000, "the limit is 1 MB", id="many bytes"),
        pytest.param("a: " + "[" * 5000, "", id="deep nesting"),
    ],
)
def test_study_files_past_the_limits_are_refused(content, message):
    Path("study.yaml").write_text(content)
    with pytest.raises(SimreaderError, match=f"study.yaml.*{message}"):
        plan_study(Path("study.yaml"))


def test_a_group_of_too_many_models_is_refused():
    study = tiny_study()
    study["models"]["grid"] |= {"size": list(range(1, 101)), "seed": list(range(100))}
    with pytest.raises(SimreaderError, match="a group can have 10,000 models"):
        plan_of(study)
