from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.data.corpus import UNLABELLED, Corpus
from graphs.support import InputError
from tuner.experiment.protocol import Protocol, Splitter


def corpus_of(sizes, draw=None, repeats=0, seed=0):
    """Distinct texts, then `repeats` copies of some of them in another case, then ten unlabelled texts."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    texts = [f"text {row}" for row in range(len(labels))]
    copied = rng.integers(len(labels), size=repeats)
    texts += [texts[row].upper() for row in copied] + [f"blank {row}" for row in range(10)]
    labels = np.concatenate([labels, labels[copied], np.full(10, UNLABELLED)])
    return Corpus("made-up", texts, labels, [f"class {label}" for label in range(len(sizes))], draw=draw)


def texts_of(corpus, *parts):
    return {corpus.texts[row].lower() for rows in parts for row in rows}


@given(
    sizes=st.lists(st.integers(25, 80), min_size=2, max_size=4),
    labels_per_class=st.sampled_from([None, 1, 5]),
    repeats=st.integers(0, 60),
    split_seed=st.integers(0, 99),
    cut=st.sampled_from(["rows", "texts"]),
)
def test_no_text_is_on_two_sides_and_the_search_never_sees_a_test_text(
    sizes, labels_per_class, repeats, split_seed, cut
):
    corpus = corpus_of(sizes, repeats=repeats)
    splitter = Splitter(corpus, Protocol(seeds=3, split_seed=split_seed, labels_per_class=labels_per_class, cut=cut))
    searches, finals = splitter.search_splits(), splitter.final_splits(3)
    pools = [texts_of(corpus, split.train.rows, split.validation.rows) for split in searches]
    assert pools[0] == pools[1] == pools[2]
    for split in [*searches, *(final for final in finals)]:
        rows = split.validation.rows
        assert not texts_of(corpus, split.train.rows) & texts_of(corpus, rows)
        assert not texts_of(corpus, rows[split.second_fold]) & texts_of(corpus, rows[~split.second_fold])
        assert set(split.train.labels) == set(split.validation.labels) == set(range(len(sizes)))
        assert (corpus.labels[split.train.rows] == split.train.labels).all()
    for final in finals:
        seen = pools[0] | texts_of(corpus, final.train.rows, final.validation.rows)
        assert not seen & texts_of(corpus, final.test)
        assert UNLABELLED not in corpus.labels[final.test]


def test_a_benchmark_gives_twenty_and_twenty_per_class_and_is_cut_for_good():
    corpus = corpus_of([1000, 150], draw="per_class")
    splitter = Splitter(corpus, Protocol())
    development = splitter.development_rows()
    assert np.bincount(corpus.labels[development]).tolist() == [200, 40]
    for protocol in (Protocol(split_seed=7), Protocol(labels_per_class=5)):
        assert np.array_equal(Splitter(corpus, protocol).development_rows(), development)
    searches, finals = splitter.search_splits(), splitter.final_splits(10)
    for split in [*searches, *(final for final in finals)]:
        assert np.bincount(split.train.labels).tolist() == np.bincount(split.validation.labels).tolist() == [20, 20]
        assert np.bincount(split.validation.labels[split.second_fold]).tolist() == [10, 10]
    assert len({frozenset(split.train.rows) for split in searches}) == 10
    assert len({frozenset(final.test) for final in finals}) == 10
    assert not {split.seed for split in searches} & {final.seed for final in finals}
    for final in finals:
        drawn = np.concatenate([final.train.rows, final.validation.rows, final.test, development])
        assert sorted(drawn) == list(range(1150))


def test_the_split_seed_draws_another_pool():
    corpus = corpus_of([1000, 1000], draw="per_class")
    splits = [Splitter(corpus, Protocol(split_seed=seed)).search_splits()[0] for seed in (0, 1)]
    assert len({frozenset([*split.train.rows, *split.validation.rows]) for split in splits}) == 2


def test_a_proportional_draw_shares_by_largest_remainder():
    split = Splitter(corpus_of([700, 281, 19], draw="proportional"), Protocol()).search_splits()[0]
    assert np.bincount(split.train.labels).tolist() == np.bincount(split.validation.labels).tolist() == [42, 17, 1]


def test_a_file_holds_out_one_fifth_and_uses_every_other_label():
    finals = Splitter(corpus_of([100, 5]), Protocol()).final_splits(2)
    assert np.array_equal(finals[0].test, finals[1].test)
    assert len(finals[0].test) == 21
    assert len(finals[0].train) + len(finals[0].validation) == 84


def test_many_labels_go_to_training_rather_than_validation():
    split = Splitter(corpus_of([5000, 5000]), Protocol(seeds=1)).search_splits()[0]
    assert (len(split.train), len(split.validation)) == (7000, 1000)


def test_a_split_column_decides_the_test_rows_and_their_copies_leave_training():
    corpus = corpus_of([20, 20])
    held_out = np.arange(50) < 8
    corpus = replace(corpus, held_out=held_out, texts=[*corpus.texts[:39], corpus.texts[0], *corpus.texts[40:]])
    (final,) = Splitter(corpus, Protocol()).final_splits(1)
    assert final.test.tolist() == list(range(8))
    assert sorted([*final.train.rows, *final.validation.rows]) == list(range(8, 39))


@pytest.mark.parametrize(
    ("protocol", "message"),
    [(Protocol(), "'class 1' has 2 and needs 3. Label more"), (Protocol(labels_per_class=5), "--labels-per-class")],
)
def test_a_small_class_is_refused_with_a_remedy(protocol, message):
    with pytest.raises(InputError, match=message):
        Splitter(corpus_of([5, 2]), protocol)


def test_the_refusal_names_every_small_class():
    with pytest.raises(InputError, match=r"'class 1' has 2 .*'class 2' has 1 .*'class 4' has 2 .*`shorttune fit`"):
        Splitter(corpus_of([9, 2, 1, 9, 2]), Protocol())


def some_rows(corpus, rows):
    return replace(corpus, texts=[corpus.texts[row] for row in rows], labels=corpus.labels[rows])


def test_after_doubling_and_shuffling_few_test_texts_were_tuned_on_and_shuffling_alone_moves_none():
    rng, shares, protocol = np.random.default_rng(0), [], Protocol(cut="texts", seeds=1)
    for seed in range(40):
        whole = corpus_of([80] * 4, seed=seed)
        whole = replace(whole, texts=[f"{text} of {seed}" for text in whole.texts])
        half, shuffled = some_rows(whole, np.arange(160)), some_rows(whole, rng.permutation(330))
        tuned_on = texts_of(half, Splitter(half, protocol).development_rows())
        tested, same = (texts_of(each, Splitter(each, protocol).final_splits(1)[0].test) for each in (shuffled, whole))
        assert tested == same and len(tested) == 64
        shares.append(len(tested & tuned_on) / 64)
    assert np.mean(shares) < 0.06  # by the order of the rows it is 0.4


def test_under_labels_per_class_rows_marked_test_are_tested_and_never_tuned_on():
    corpus = replace(corpus_of([60, 60]), held_out=np.arange(130) < 30)
    splitter = Splitter(corpus, Protocol(labels_per_class=5, cut="texts"))
    for split in (*splitter.search_splits(), *splitter.final_splits(3)):
        assert min(*split.train.rows, *split.validation.rows) >= 30 and len(split.train) == 10
        assert split.test.tolist() in ([], list(range(30)))
