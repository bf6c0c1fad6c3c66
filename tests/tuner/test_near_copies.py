"""Protocol rule 9, in every command."""

import numpy as np
import pytest

import tuner
from graphs.support import InputError
from tests.copies import corpus_of, sentences, with_copies
from tests.support import write_csv
from tuner import api
from tuner.experiment.config import Config
from tuner.experiment.protocol import Protocol, Splitter

ROWS = sentences(30)
OTHERS = sentences(150, seed=1)
FEW_KINDS = ["punctuation", "ticket", "signature", "typo"]


def fitted(tmp_path, rows, name="classifier", **options):
    data = write_csv(tmp_path / f"{name}.csv", rows)
    return api.fit(data, encoder="none", class_names=False, save=tmp_path / name, **options)


def evaluated(cli, tmp_path, rows, *header, name="classifier"):
    data = write_csv(tmp_path / "check.csv", rows, *header)
    return cli("evaluate", "--classifier", tmp_path / name, "--input", data, "--json").json


@pytest.mark.parametrize("labels_per_class", [None, 3])
@pytest.mark.parametrize("kind", FEW_KINDS)
def test_copies_stay_on_one_side_of_every_split(kind, labels_per_class):
    splitter = Splitter(corpus_of(with_copies(ROWS, kind)), Protocol(seeds=2, labels_per_class=labels_per_class))
    tuned_on = set(splitter.development_rows() % 90)
    for split in [*splitter.search_splits(), *splitter.final_splits(2)]:
        originals = split.pool.rows % 90
        assert len(set(originals)) == len(originals)
        assert not set(split.test % 90) & {*originals, *tuned_on}


def test_copies_and_the_order_of_the_rows_move_no_text_across_the_cut():
    def tested(rows):
        return {rows[row] for row in Splitter(corpus_of(rows), Protocol()).final_splits(1)[0].test} & set(ROWS)

    assert tested(with_copies(ROWS, "ticket")[::-1]) == tested(ROWS)


def test_a_copy_of_a_text_marked_test_is_not_trained_on():
    corpus = corpus_of(with_copies(ROWS, "typo", 1), held_out=np.isin(np.arange(180), [0, 30, 60]))
    train, test = corpus.train_and_test()
    split = Splitter(corpus, Protocol()).final_splits(1)[0]
    assert test.tolist() == split.test.tolist() == [0, 30, 60]
    assert not {90, 120, 150} & {*train, *split.pool.rows}


def test_a_class_of_nothing_but_copies_is_refused_with_the_reason():
    rows = [*ROWS[:60], *with_copies(ROWS[-1:], "ticket", 9)]
    with pytest.raises(InputError, match=r"'c2' has 1 and needs 3\. Near copies"):
        Splitter(corpus_of(rows), Protocol())


@pytest.mark.parametrize("kind", FEW_KINDS)
def test_the_estimate_of_fit_holds(cli, tmp_path, kind):
    low, high = fitted(tmp_path, with_copies(ROWS, kind))["estimate"]["accuracy"]["ci95"]
    assert low < evaluated(cli, tmp_path, OTHERS)["accuracy"]["mean"] < high < 0.95
    assert high - low > 0.2  # that of 90 texts, not of 270


@pytest.mark.parametrize("kind", ["ticket", "signature"])
def test_copies_cost_fit_nothing(tmp_path, kind):
    assert fitted(tmp_path, with_copies(ROWS, kind), "copied")["copies"] == 180
    fitted(tmp_path, ROWS, "clean")
    texts = [text for text, _ in OTHERS]
    copied, clean = (tuner.load_classifier(tmp_path / name).predict_proba(texts) for name in ("copied", "clean"))
    assert copied == pytest.approx(clean)


def test_copies_do_not_make_new_texts_novel(tmp_path):
    fitted(tmp_path, with_copies(ROWS, "punctuation"))
    labels = tuner.load_classifier(tmp_path / "classifier").predict([text for text, _ in OTHERS], abstain=0.05)
    assert np.mean([label is None for label in labels]) < 0.15


def test_copies_do_not_vouch_for_a_wrong_label(cli, tmp_path):
    words = " ".join(text for text, _ in ROWS[:30]).split()
    typical = " ".join(sorted(set(words), key=lambda word: (-words.count(word), word))[:8])
    data = write_csv(tmp_path / "data.csv", with_copies([*ROWS, (typical, "c1")], "ticket"))
    assert cli("audit", "--dataset", data, "--encoder", "none", "-o", tmp_path / "doubts.csv").code == 0
    doubted_most = (tmp_path / "doubts.csv").read_text().splitlines()[1:10]
    assert sum(typical in line for line in doubted_most) == 3


def test_evaluate_counts_copies_once_and_knows_those_of_its_training_texts(cli, tmp_path):
    fitted(tmp_path, ROWS)
    once, often = (evaluated(cli, tmp_path, with_copies(OTHERS[::5], "punctuation", copies)) for copies in (0, 5))
    widths = [np.diff(each["accuracy"]["ci95"]) for each in (once, often)]
    assert (widths[1], often["in_training"]) == (pytest.approx(widths[0], abs=0.02), 0)
    assert evaluated(cli, tmp_path, with_copies(ROWS, "punctuation", 1)[90:])["in_training"] == 90


@pytest.mark.parametrize("training", [[], ROWS, [("a stranger", "unknown")]])
def test_evaluate_scores_only_the_rows_marked_test(cli, tmp_path, training):
    fitted(tmp_path, ROWS)
    rows = [*((*row, "train") for row in training), *((*row, "test") for row in OTHERS)]
    marked = evaluated(cli, tmp_path, rows, ("text", "label", "split"))
    assert marked | {"notices": []} == evaluated(cli, tmp_path, OTHERS)
    assert len(marked["notices"]) == bool(training)


@pytest.mark.parametrize(("classes", "scored"), [(["-1", "0", "1"], 2), (["0", "1", "2"], 1)])
@pytest.mark.parametrize("other", ["0", "1"])
def test_in_evaluate_the_classifier_decides_whether_minus_one_is_a_class(cli, tmp_path, classes, scored, other):
    fitted(tmp_path, [(text, classes[int(label[1])]) for text, label in ROWS])
    assert evaluated(cli, tmp_path, [("one", "-1"), ("two", other), ("three", r"\N")])["rows"] == scored


def test_a_config_of_format_3_keeps_its_classes_and_its_test_texts(tmp_path):
    """The fingerprint and the rows are those that the release of format 3 gave."""
    rows = with_copies([(text, ["-1", r"\N", "2"][int(label[1])]) for text, label in sentences(4)], "ticket", 1)
    write_csv(tmp_path / "data.csv", rows)
    stored = (
        "format: 3\nmodel: ridge\nprotocol: {cut: texts}\ndataset: {source: data.csv, fingerprint: '63ddd1896d0044a7'}"
    )
    (tmp_path / "best.yaml").write_text(stored)
    config = Config.read(tmp_path / "best.yaml")
    assert Splitter(config.dataset.load(), config.protocol).final_splits(1)[0].test.tolist() == [0, 4, 9, 15, 19, 22]
