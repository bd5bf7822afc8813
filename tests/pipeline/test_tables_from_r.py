"""Tables are read as R itself writes them."""

import pytest

from simreader.stats.r_session import start_r
from support.table_files import read_file


@pytest.mark.parametrize(
    "call",
    [
        "write.csv(d, f)",
        "write.csv2(d, f)",
        "write.table(d, f)",
        "write.table(d, f, sep = '\\t')",
        "write.table(d, f, sep = ',', row.names = FALSE)",
    ],
)
def test_tables_as_r_writes_them(call):
    from rpy2.rinterface import evalr

    start_r()
    evalr(f"""local({{f <- "r.txt"; d <- data.frame(item = 1:2, condition = c("NA", "b"), kind = c(NA, "x"),
        sentence = c('"No", she said; NA "yes"', 'a, NA, b'), rating = c(1.5, NA)); {call}}})""")
    table = read_file("r.txt")
    assert table.cells.iloc[:, :4].to_numpy().tolist() == [
        ["1", "NA", "", '"No", she said; NA "yes"'],
        ["2", "b", "x", "a, NA, b"],
    ]
    assert list(table.numbers("rating").fillna(0)) == [1.5, 0]


def test_matrices_and_named_vectors_in_a_data_frame_that_r_saved():
    start_r()
    from rpy2.rinterface import evalr

    evalr("""local({
        d <- data.frame(item = 1:3, condition = "a", sentence = "One.")
        d$z <- scale(d$item); d$w <- scale(d["item"]); d$m <- cbind(4:6, 7:9); d$p <- poly(d$item, 1)
        d$mean <- tapply(c(5, 6, 7), c("c", "b", "a"), mean)
        saveRDS(d, "items.rds")
    })""")
    table = read_file("items.rds")
    assert list(table.numbers("z")) == list(table.numbers("w")) == [-1, 0, 1]
    assert [list(table.numbers(n)) for n in ("m_1", "m_2")] == [[4, 5, 6], [7, 8, 9]]
    assert list(table.numbers("p")) == pytest.approx([-(0.5**0.5), 0, 0.5**0.5])
    assert list(table.numbers("mean")) == [7, 6, 5]
