import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.text.language import identify, is_foreign, language_sample
from graphs.text.scripts import corpus_scripts, is_written_in, vocabulary_scripts
from model.registry import make_settings
from tests.support import made_up_rows
from tuner.options import Candidates
from tuner.selection.candidates import SearchSpace

ENGLISH = [text for text, _ in made_up_rows(4)]
FOREIGN = {
    "vi": ["Hôm nay trời mưa rất to", "Tôi muốn đổi chiếc áo này", "Cửa hàng mở cửa lúc mấy giờ"],
    "tr": ["Siparişim hâlâ gelmedi", "Şifremi unuttum, yardım eder misiniz", "Faturamda bir hata var"],
    "fi": ["Pakettini ei ole vielä saapunut", "En pääse kirjautumaan tililleni", "Laskussa on virhe tässä kuussa"],
    "es": ["La tienda cierra muy temprano", "Quiero cambiar estos zapatos", "No me llega el correo de alta"],
    "zh": ["今天的比赛非常精彩", "我想退掉这件衣服", "商店几点开门"],
}
STILL_ENGLISH = {
    "tweets": ["@bo omg sooo tired lol", "gn8 all #blessed", "ugh mondays http://t.co/x1", "luv u 2 bb :)", "😂😂"],
    "jargon": ["kubectl rollout restart nginx", "vpn timeout err 809", "metformin 500mg bid", "ssl cert renewal"],
    "keywords": ["espresso machine", "yoga mat", "pasta recipe tomato", "piano sonata", "laptop bag", "safari"],
    "capitals": ["WHERE IS MY ORDER", "CANCEL MY PLAN NOW", "REFUND PLEASE"],
    "codes": ["A-1043", "77/B", "", "..."],
}


def language(texts):
    return identify(language_sample(texts))


@pytest.mark.parametrize("texts", FOREIGN.values(), ids=FOREIGN)
def test_another_language_is_found_alone_and_as_a_fifth_of_a_corpus(texts):
    assert language(texts) == "foreign"
    assert language([*ENGLISH, *texts]) == "mixed"
    assert language([*(text for text, _ in made_up_rows(40)), *texts]) == "english"


@pytest.mark.parametrize("texts", STILL_ENGLISH.values(), ids=STILL_ENGLISH)
def test_english_without_sentences_stays_english(texts):
    assert language(texts) == "english"
    assert not any(map(is_foreign, texts))


@given(st.lists(st.text(), max_size=8))
def test_any_texts_have_a_language_whatever_their_order(texts):
    assert language(texts) == language(texts[::-1])


def encoders(texts, **options):
    space = SearchSpace.load(Candidates(dataset="unused", **options), first_stage=True).for_texts(texts)
    return {config.encoder for config in space.configs()}


def test_the_multilingual_encoder_joins_on_a_mixed_corpus_and_takes_over_on_a_foreign_one():
    english, [multilingual] = encoders(ENGLISH), encoders(FOREIGN["vi"])
    assert "multilingual" in multilingual and multilingual not in english
    assert encoders([*ENGLISH, *FOREIGN["es"]]) == {*english, multilingual}


def test_a_named_model_gets_it_too_unless_an_encoder_is_named():
    assert encoders(FOREIGN["tr"], models=["propagate"]) == encoders(FOREIGN["tr"])
    assert encoders(ENGLISH, models=["propagate"]) == {make_settings("propagate", {}).encoder}
    assert encoders(FOREIGN["tr"], models=["propagate"], encoder="none") == {"none"}


def test_a_search_keeps_the_language_that_it_began_with():
    space = SearchSpace.load(Candidates(dataset="unused"))
    began, present = space.for_texts(ENGLISH).strategy, space.for_texts(FOREIGN["vi"])
    assert present.as_begun(began).strategy == began != present.strategy
    assert present.as_begun(began.model_copy(update={"blend": False})).strategy == present.strategy


@pytest.mark.parametrize(
    ("text", "latin"),
    [("café über", True), ("ｒｅｆｕｎｄ", True), ("👍 42", True), ("my 微信 login", True), ("我的iPad坏了", False)],
)
def test_a_text_is_in_the_script_of_most_of_it(text, latin):
    assert is_written_in(text, ()) == latin
    assert is_written_in(text, corpus_scripts(FOREIGN["zh"]))


def test_stray_texts_and_single_letters_teach_no_script():
    assert corpus_scripts(["plain"] * 99 + ["привет"]) == []
    letters = "абвгдежзиклмнопрст"
    assert vocabulary_scripts([*letters, *(f"##{letter}" for letter in letters)]) == set()
    assert vocabulary_scripts(first + second for first in letters for second in letters) == {"CYRILLIC"}
