from graphs.resources import pretrained
from model.portfolio import shipped_portfolio
from tuner.options import Candidates
from tuner.selection.candidates import SearchSpace

LARGE = SearchSpace.load(Candidates(dataset="", space="large")).strategy


def test_each_of_its_encoders_has_a_learnt_weight():
    assert [each.name for each in LARGE.encoders] == list(shipped_portfolio().encoders)


def test_a_blend_of_all_its_encoders_loads_each_once():
    assert len(LARGE.for_language("mixed").encoders) <= pretrained._encoder_on.cache_info().maxsize
