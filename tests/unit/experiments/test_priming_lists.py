"""A priming experiment's ready-made lists, as users save them."""

from pathlib import Path

import openpyxl
import pytest

from simreader.core.errors import SimreaderError
from simreader.experiments.priming.pools import read_lists
from simreader.experiments.priming.samples import samples_of
from support.helpers import plan_of, tiny_study

PATTERN = "{pool}/list{list}_{condition}.txt"
STRUCTURES = ("double_object", "passive")


def write_files(pattern=PATTERN, lists=("9", "10"), pools=("prime", "test"), text="{0}\n{1}\n"):
    for pool in pools:
        for name in lists:
            for structure in STRUCTURES:
                path = Path(pattern.format(pool=pool, list=name, condition=structure))
                path.parent.mkdir(exist_ok=True)
                sentences = [f"{word} {pool} {name} {structure}" for word in ("Zoë", "a")]
                path.write_bytes(text.format(*sentences).encode())


def plan_with(stimuli=PATTERN, **settings):
    priming = {"type": "priming", "models": "grid", "stimuli": stimuli, "unknown": "keep"}
    return plan_of(tiny_study(experiments={"it": priming | settings}))


def lists_of(stimuli=PATTERN, **settings):
    spec = plan_with(stimuli, **settings).jobs["effects it"].spec
    return read_lists(spec.stimuli, spec.structures)


def scoring_specs(plan):
    return [job.spec for job in plan.of_step("score") if job.name.startswith("priming")]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (PATTERN, "{0}\n{1}\n"),
        (PATTERN, "\ufeff{0} \r\n\r\n{1}"),
        (PATTERN, "{0}\r{1}\r\r"),
        ("./a [b]/{condition}_{pool}_{list}", "{0}\n{1}\n"),
        ("{list}/{pool}-{list}-{condition}.csv", "Sentence\n{0}\n{1}\n"),
    ],
)
def test_lists_are_read_alike_however_they_are_saved(pattern, text):
    write_files(pattern, text=text)
    lists = lists_of(pattern)
    assert list(lists) == ["9", "10"]
    assert lists["10"].primes["passive"] == ["Zoë prime 10 passive", "a prime 10 passive"]
    assert lists["9"].tests["double_object"].to_dict() == {
        "1 of the pool test in list 9": "Zoë test 9 double_object",
        "2 of the pool test in list 9": "a test 9 double_object",
    }


@pytest.mark.parametrize("ending", ["xlsx", "XLSM"])
def test_lists_can_be_workbooks(ending):
    pattern = PATTERN.replace("txt", ending)
    write_files(pattern, text="sentence\n{0}\n{1}")
    for path in Path().glob(f"*/*.{ending}"):
        workbook = openpyxl.Workbook()
        for line in path.read_text().splitlines():
            workbook.active.append([line])
        workbook.save(path)
    assert lists_of(pattern)["10"].primes["passive"] == [
        "Zoë prime 10 passive",
        "a prime 10 passive",
    ]


def test_where_and_recode_apply_to_what_the_paths_say():
    write_files(pools=("adapt", "test"))
    with pytest.raises(SimreaderError, match=r"line 1: .*`recode: \{pool: \{adapt: prime\}\}`"):
        lists_of()
    recode = {"pool": {"adapt": "prime"}, "condition": {"double_object": "DO"}}
    lists = lists_of({"path": PATTERN, "recode": recode, "where": {"list": 10}})
    assert list(lists) == ["10"]
    assert list(lists["10"].primes) == ["do", "passive"]


def test_a_table_keeps_the_order_of_each_structures_primes():
    rows = ["1,a,prime,one a", "2,a,prime,two a", "2,b,prime,two b", "1,b,prime,one b"]
    rows += ["1,a,test,new a", "1,b,test,new b"]
    Path("items.csv").write_text("\n".join(["item,condition,pool,sentence", *rows]))
    (only,) = lists_of("items.csv", lists="given", conditions=["a", "b"]).values()
    assert only.primes == {"a": ["one a", "two a"], "b": ["two b", "one b"]}


def test_test_items_that_lists_share_are_the_same_items():
    write_files()
    for structure in STRUCTURES:
        lines = Path(f"test/list9_{structure}.txt").read_text().splitlines()
        Path(f"test/list10_{structure}.txt").write_text("\n".join(reversed(lines)))
    first, second = lists_of().values()
    assert list(second.tests.index) == list(reversed(first.tests.index))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("only one\n", "list9_double_object.txt, line 2: item 2 .* lacks the condition 'passive'"),
        ("1\tone\n2\ttwo\n", "list9_passive.txt, line 1: there is a tab"),
        ("Sentence\none\n", "list9_passive.txt, line 1: this is a header"),
        ("\n", "list9_passive.txt has no sentences"),
    ],
)
def test_a_faulty_file_is_named(text, message):
    write_files()
    Path("test/list9_passive.txt").write_text(text)
    with pytest.raises(SimreaderError, match=message):
        lists_of()


def test_a_list_needs_both_pools():
    write_files()
    write_files(lists=["11"], pools=["prime"])
    with pytest.raises(SimreaderError, match="the list '11' has no items in the pool `test`"):
        lists_of()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"filler_sentences": 10}, "name the text to draw them from"),
        ({"samples": 3}, "given lists are read whole"),
        ({"conditions": ["passive"]}, "two or more different conditions"),
        ({"stimuli": "{pool}/list{list}_pass{condition}.txt"}, "the files have only 'ive'"),
    ],
)
def test_settings_that_cannot_be_followed_are_refused(settings, message):
    write_files()
    with pytest.raises(SimreaderError, match=message):
        plan_with(**settings)


def test_swapping_the_names_of_two_files_scores_again():
    write_files()
    before = {spec.key for spec in scoring_specs(plan_with())}
    Path("prime/list9_passive.txt").rename("spare")
    Path("test/list9_passive.txt").rename("prime/list9_passive.txt")
    Path("spare").rename("test/list9_passive.txt")
    assert not before & {spec.key for spec in scoring_specs(plan_with())}


def test_given_primes_keep_their_order_among_the_same_fillers(monkeypatch):
    write_files()
    fillers = [f"filler {number}" for number in range(5)]
    monkeypatch.setattr(
        "simreader.experiments.priming.samples.prepared_filler_sampler",
        lambda folder, count: lambda random: list(random.permutation(fillers)[:count]),
    )
    specs = scoring_specs(plan_with(fillers="en", filler_sentences=5))
    first, second = (next(samples_of(spec)).adaptation_set for spec in specs[:2])
    primes = [sentence for sentence in second if sentence not in fillers]
    assert primes == ["Zoë prime 9 passive", "a prime 9 passive"]
    assert len(second) == 7
    assert [sentence.replace("double_object", "passive") for sentence in first] == second
