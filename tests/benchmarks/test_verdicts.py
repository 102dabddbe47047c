"""What the comparison concludes from batches that are made up here."""

from pathlib import Path

from distances import ANY, FAR, NEAR, distance_of, find_distances
from records import WEFT, Batch, Record, Row, append, load
from turns import Turns
from verdicts import Figure, Result, Verdict, find_dips, series_of, summarize

ROW = Row("messages", "latency_8B", 0.80, "")
DISTANCES = {NEAR: 55.0, FAR: 235.0}


def batches(figure: float, hand_off: float, count: int = 7) -> list[Batch]:
    return [Batch(figure, 0.004, hand_off, hand_off)] * count


def result_of(**libraries: list[Batch]) -> Result:
    return summarize([Record(name, ROW, each) for name, each in libraries.items()], DISTANCES)[0]


def test_a_rare_distance_is_found_on_either_side_of_the_common_one() -> None:
    assert find_distances(batches(1, 20, 1000) + batches(1, 70, 12)) == {NEAR: 20, FAR: 70}
    assert find_distances(batches(1, 110, 12) + batches(1, 400, 1000)) == {NEAR: 110, FAR: 400}


def test_scatter_and_a_few_strays_make_no_second_distance() -> None:
    scattered = [batch for time in range(45, 66) for batch in batches(1, time)]
    assert find_distances(scattered + batches(1, 900, 3)) == {"at 55 ns": 55}
    assert find_distances(batches(1, 0)) == {}


def test_a_batch_counts_only_if_both_brackets_show_one_distance() -> None:
    brackets = [(36, 62), (250, 220), (55, 235), (235, 55), (120, 120), (0, 0)]
    assert [distance_of(Batch(1, 1, *pair), DISTANCES) for pair in brackets] == [
        NEAR, FAR, None, None, None, ANY]


def test_a_row_that_holds_near_and_misses_far_misses() -> None:
    result = result_of(Weft=batches(70, 55, 30) + batches(400, 235),
                       one=batches(100, 55) + batches(500, 235, 30),
                       two=batches(140, 55) + batches(320, 235))
    assert result.verdicts() == {NEAR: Verdict("one", 0.7, True), FAR: Verdict("two", 1.25, False)}
    assert result.misses()


def test_too_few_batches_give_no_figure_unless_they_are_long() -> None:
    result = result_of(Weft=batches(70, 55, 4), one=[Batch(100, 0.5, 55, 55)])
    assert (result.time(NEAR, WEFT), result.time(NEAR, "one")) == (None, 100)
    assert result.verdicts() == {}


def test_a_row_does_not_hold_where_a_peer_that_might_lead_was_not_measured() -> None:
    def far_verdict(own: float, absent: float) -> Verdict | None:
        return result_of(Weft=batches(own, 235), present=batches(100, 55) + batches(400, 235),
                         absent=batches(absent, 55)).verdict(FAR)

    assert far_verdict(own=200, absent=110) is None
    assert far_verdict(own=200, absent=300) == Verdict("present", 0.5, True)
    assert far_verdict(own=800, absent=110) == Verdict("present", 2.0, False)


def test_a_peer_that_fails_once_is_left_out_and_a_failure_of_weft_is_a_miss() -> None:
    records = [Record(WEFT, ROW, batches(70, 55)), Record("sound", ROW, batches(100, 55)),
               Record("wrong", ROW, batches(10, 55)), Record("wrong", ROW, [], "A rank ended")]
    assert summarize(records, DISTANCES)[0].verdicts() == {NEAR: Verdict("sound", 0.7, True)}
    assert summarize([*records, Record(WEFT, ROW, [], "It timed out")], DISTANCES)[0].misses()


def test_saved_pieces_merge_into_one_figure(tmp_path: Path) -> None:
    for figure in (10, 30, 20):
        append(tmp_path / "saved", Record(WEFT, ROW, batches(figure, 55, 2)))
    assert summarize(load(tmp_path / "saved"), DISTANCES)[0].time(NEAR, WEFT) == 20


def test_a_series_is_in_the_order_of_its_sizes() -> None:
    records = [Record(WEFT, Row("sweep", f"fresh_bcast_{size}", 1, ""), batches(1, 55))
               for size in ("1MiB", "4104B", "4KiB")]
    series = series_of(summarize(records, DISTANCES), NEAR, WEFT)
    assert list(series["fresh_bcast"]) == [4096, 4104, 1048576]


def test_a_dip_is_more_than_noise_and_need_not_be_at_the_next_size() -> None:
    figures = {8: Figure(100, 99, 101), 16: Figure(92, 91, 93),  # Too little.
               32: Figure(200, 140, 260), 64: Figure(150, 145, 155),  # Too scattered.
               128: Figure(500, 490, 510), 256: Figure(450, 440, 460), 512: Figure(410, 400, 420)}
    assert find_dips(figures) == [(128, 512)]


def test_rounds_at_one_distance_do_not_count_at_the_other() -> None:
    turns = Turns()
    for _ in range(2):
        turns.add(Record(WEFT, ROW, batches(70, 55)))
    assert [turns.is_due(WEFT, ROW, number, 60) for number in range(3)] == [False, False, True]
    assert turns.is_due(WEFT, ROW, 0, 235)


def test_a_slow_and_hopeless_peer_is_spared_a_row_and_its_higher_counts() -> None:
    rows = [Row("growth", f"keyvals_{count}", 1.05, "") for count in (100, 1000, 10000)]
    turns = Turns()
    for library, figure, seconds in [(WEFT, 900, 1), ("fast", 10, 1), ("slow", 900, 1),
                                     ("cheap", 900, 0.03)]:
        turns.add(Record(library, rows[1], [Batch(figure, seconds, 55, 55)]))
    assert [turns.is_due("slow", row, 1, 55) for row in rows] == [True, False, False]
    assert all(turns.is_due(name, row, 1, 55) for name in (WEFT, "fast", "cheap") for row in rows)
