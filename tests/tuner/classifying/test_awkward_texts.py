"""Long texts, emoji, empty texts and texts that a classifier cannot read."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.algebra.vectors import unit_rows
from graphs.resources.encoding import encode_exactly
from graphs.resources.preparing import prepare, spell_out
from graphs.resources.pretrained import load_encoder
from graphs.views.builder import ArtifactBuilder
from graphs.views.encoder import DEFAULT_ENCODER
from model.novelty import fit_novelty, novelty
from model.registry import make_settings
from tests.support import made_up_rows, write_csv
from tuner import api, load_classifier
from tuner.store.searches import Search

REQUESTS = {
    "room": "The shower is cold|My bed was not made|The heating does not work|There are no towels|The lamp is broken|"
    "The window will not shut|The toilet is blocked",
    "food": "The soup was too salty|Is breakfast served early|I want a vegan dinner|The coffee was weak|"
    "Bring two sandwiches|The steak was raw|Can I order dessert",
    "travel": "Call me a taxi|When does the airport bus leave|I need to rent a car|Where is the train station|"
    "Book a shuttle for noon|Is there a tram stop nearby|How do I get to the ferry",
}
ROWS = [(text, label) for label, texts in REQUESTS.items() for text in texts.split("|")]
NEW = {"room": "The bathroom tap is leaking.", "food": "My lunch was burnt.", "travel": "Get me a cab to the airport."}
SMALL_TALK = [
    f"My {relative} {habit} every {day}."
    for relative, day in (("aunt", "spring"), ("nephew", "Sunday"), ("grandfather", "year"), ("cousin", "week"))
    for habit in ("writes long poems about history", "sings in a church choir", "studies the planets", "wins at chess")
]


@pytest.fixture(scope="module")
def encoder(pretrained):
    return pretrained(DEFAULT_ENCODER)


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    def fitted(rows, encoder, **options):
        folder = tmp_path_factory.mktemp("fit")
        api.fit(
            str(write_csv(folder / "rows.csv", rows)),
            encoder=encoder,
            class_names=False,
            save=folder / "saved",
            **options,
        )
        return folder / "saved"

    return fitted


@pytest.fixture(scope="module")
def hotel(fit, encoder):
    return load_classifier(fit(ROWS, encoder))


@pytest.mark.parametrize("before", [0, 32, 48])
def test_a_request_counts_wherever_it_is_in_a_long_text(hotel, before):
    talk = SMALL_TALK * 3
    assert hotel.predict([" ".join([*talk[:before], text, *talk[before:]]) for text in NEW.values()]).tolist() == [*NEW]


def test_long_texts_are_read_in_training_as_in_predicting(encoder):
    texts = [*(text for text, _ in ROWS), *(" ".join([*SMALL_TALK, text]) for text in NEW.values())]
    view = ArtifactBuilder(texts).build(make_settings("ridge", {})).text
    similarities = view.reader()(texts[-3:]).vectors @ view.vectors[-3:].T
    assert similarities.diagonal().min() > 0.98 and similarities[~np.eye(3, dtype=bool)].max() < 0.5


@pytest.mark.parametrize("unit", ["word ", "东京的天气", "a1-b2,", "\n\nx"])
def test_windows_hold_all_of_a_text_once_and_each_fits(encoder, unit):
    model, text = load_encoder(encoder), "".join(f"{unit}{number}" for number in range(400))
    parts = prepare(model, text, "query: ")
    assert "".join("".join(part.removeprefix("query: ") for part in parts).split()) == "".join(text.split())
    sizes = [len(model.tokenizer.encode(part)) for part in parts]
    assert model.max_seq_length / 2 < min(sizes[:-1]) and max(sizes) <= model.max_seq_length


def test_a_plain_text_within_the_window_has_the_encoders_own_vector(encoder):
    texts = ["Crème brûlée™, s'il vous plaît…", " ".join(SMALL_TALK)]
    assert (encode_exactly(encoder, texts) == load_encoder(encoder).encode(texts, normalize_embeddings=True)).all()


def test_a_huge_text_does_not_refuse_its_file(fit):
    classifier = load_classifier(fit([*made_up_rows(5), ("and " * 40_000 + "umpire wicket", "sport")], "none"))
    assert classifier.predict(["wicket"]).tolist() == ["sport"]


def test_emoji_are_told_apart(fit, encoder):
    rows = [*((each, "glad") for each in "👍😍🥳😊💖"), *((each, "cross") for each in "👎😡🤢😠💔")]
    classifier = load_classifier(fit(rows, encoder, params={"text_smoothing": 0}))
    assert classifier.predict([text for text, _ in rows]).tolist() == [label for _, label in rows]
    assert classifier.predict(["👍🏽", "👎🏽", "service😡", "service😍"]).tolist() == ["glad", "cross", "cross", "glad"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ok👍🏿", "ok thumbs up"),
        ("🇯🇵", "Japan"),
        ("✓", "check mark"),
        ("𝐛𝐨𝐥𝐝 ｗｉｄｅ", "bold wide"),
        ("Acme®", "Acme®"),
    ],
)
def test_spelling_out(text, words):
    assert spell_out(text) == words


@given(st.text())
def test_spelling_out_keeps_ascii_letters_in_order(text):
    spelt = iter(spell_out(text))
    assert all(letter in spelt for letter in text if letter.isascii() and letter.isalpha())


def test_a_stored_record_keeps_its_keys_and_its_way_of_reading(encoder):
    assert not Search(Path(__file__).parents[2] / "released/format-3/runs/news").header.whole_texts
    texts, settings = ["👍", "👎", "fine"], make_settings("ridge", {})
    earlier, present = (ArtifactBuilder(texts, whole=whole).build(settings).text for whole in (False, True))
    assert earlier.key == present.key
    for vectors in (earlier.vectors, earlier.transform(texts)):
        assert vectors[0] @ vectors[1] == pytest.approx(1, abs=1e-3)
    assert present.vectors[0] @ present.vectors[1] < 0.9


def test_a_script_that_it_cannot_read_is_novel_and_gets_no_label(hotel):
    texts = ["房间里没有毛巾", "В номере нет полотенец", "لا توجد مناشف", "ไม่มีผ้าเช็ดตัว", "수건이 없어요"]
    assert hotel.predict(texts).tolist() == [None] * 5
    assert hotel.answer(texts, abstain=0.05)["novelty"] == [1] * 5
    assert hotel.predict(["The 寿司 at dinner was stale"]).tolist() == ["food"]


def test_a_script_of_its_training_texts_is_read(fit, encoder):
    rows = [("да да", "yes"), ("да конечно", "yes"), ("нет нет", "no"), ("нет никогда", "no")]
    assert load_classifier(fit(rows, encoder)).predict(["да", "нет"]).tolist() == ["yes", "no"]


def test_twenty_one_labels_refuse_other_topics_and_languages(hotel):
    strangers = ["Who painted this portrait", "Prime numbers never end", "Necesito un taxi para el aeropuerto"]
    assert hotel.predict([*strangers, *NEW.values()], abstain=0.05).tolist() == [None, None, None, *NEW]


def test_too_few_labels_to_abstain_are_refused_with_the_number_needed(cli, fit, tmp_path):
    folder, texts = fit(made_up_rows(3), "none"), write_csv(tmp_path / "new.csv", made_up_rows(1))
    refused = cli("predict", "--classifier", folder, "--input", texts, "--abstain", 0.05)
    assert (refused.code, refused.out) == (2, "")
    assert "needs 19 different labelled texts" in refused.err and "--abstain 0.1 or more" in refused.err
    assert cli("predict", "--classifier", folder, "--input", texts, "--abstain", 0.1).code == 0


@pytest.mark.parametrize("sizes", [(10, 10), (95, 5)])
def test_novelty_keeps_its_share_and_finds_far_texts_with_few_or_uneven_labels(sizes):
    rng, refused = np.random.default_rng(0), []
    labels = np.repeat([0, 1], sizes)
    for _ in range(20):
        cone, *topics = rng.normal(size=(4, 64))
        own, fresh, far = (
            unit_rows(3 * cone + np.array(topics)[classes] + rng.normal(size=(len(labels), 64)) / 2)
            for classes in (labels, labels, np.full_like(labels, 2))
        )
        weights = fit_novelty(own, labels[:, None] == [0, 1])
        refused.append([(novelty(weights, vectors) > 0.95).mean() for vectors in (fresh, far)])
    of_fresh, of_far = np.mean(refused, axis=0)
    assert 0.01 < of_fresh < 0.09 and of_far > 0.95


def test_an_empty_text_gets_no_label_and_an_unknown_one_passes_no_confidence(cli, fit, tmp_path):
    folder = fit([*made_up_rows(3), *(row for row in made_up_rows(30, 1) if row[1] == "sport")], "none")
    classifier, empty = load_classifier(folder), ["", " \n", None, "\u200b"]
    assert classifier.predict([*empty, "goal"]).tolist() == [None, None, None, None, "sport"]
    assert classifier.predict_proba(empty).sum(axis=1) == pytest.approx(1)
    assert classifier.predict(["zebra"], min_confidence=0.5).tolist() == [None]
    texts = write_csv(tmp_path / "new.csv", [("", "1"), ("goal", "2")], ("text", "id"))
    counts = cli("predict", "--classifier", folder, "--input", texts, "-o", tmp_path / "out.csv", "--json").json
    assert (counts["rows"], counts["refused"]) == (2, 1)
