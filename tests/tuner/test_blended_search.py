"""A search that screens encoders and blends, through every command."""

import os
import shutil
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from optuna.trial import create_trial

import tuner
from graphs.resources.pretrained import load_encoder
from graphs.views.builder import ArtifactBuilder
from graphs.views.encoder import DEFAULT_ENCODER
from model.registry import make_settings
from tests.support import made_up_rows, run_module, write_csv
from tuner import api, options
from tuner.api.searching import plan_search
from tuner.experiment.config import Config
from tuner.searching.screening import after_screens
from tuner.store.searches import Search

SPACE = f"""
encoders: [{{name: none}}, {{name: {DEFAULT_ENCODER}, prompt: "topic: "}}]
blend: true
ridge: default
propagate: {{max_steps: 20, dropout: {{low: 0.0, high: 0.5}}}}
"""
SPANISH = Path(__file__).parents[1] / "data" / "spanish.csv"

pytestmark = pytest.mark.usefixtures("without_mlflow")


def plan_of(**given):
    return plan_search(options.Search(**given))


@pytest.fixture(scope="module")
def blended(tmp_path_factory, cli, pretrained):
    pretrained(DEFAULT_ENCODER)
    folder = tmp_path_factory.mktemp("blended")
    dataset, space, workdir = write_csv(folder / "news.csv", made_up_rows(30)), folder / "space.yaml", folder / "runs"
    space.write_text(SPACE)
    flags = ("--dataset", dataset, "--space", space, "--seeds", 2, "--workdir", workdir, "--local")
    ran = cli("search", *flags, "--json")
    return SimpleNamespace(flags=flags, workdir=workdir, dataset=dataset, json=ran.json, err=ran.err)


@pytest.fixture(scope="module")
def pair(blended):
    """The exported blend, given two members for certain: a network, and a ridge on the other encoder."""
    config = Config.read(Path(blended.json["best"]["blend"]["config"]))
    members = [
        {"model": "propagate", "weight": 0.6, "params": {"encoder": "none", "max_steps": 20}},
        {"model": "ridge", "weight": 0.4, "params": {"encoder_prompt": "topic: "}},
    ]
    path = blended.workdir.parent / "pair.yaml"
    path.write_text(config.model_copy(update={"params": {"members": members, "sharpness": 1.5}}).to_yaml())
    return path


def test_each_encoder_is_screened_outside_the_budget(blended):
    search, summary = Search(blended.workdir / "news"), blended.json
    assert [(trial.params["encoder"], trial.params["text_smoothing"]) for trial in search.trials("ridge")] == [
        (encoder, depth) for encoder in ("none", DEFAULT_ENCODER) for depth in (0, 2, 8)
    ]
    assert sum(summary["trials"].values()) == summary["budget"] == len(search.trials("propagate")) >= 4
    of_screens = [blend for blend in search.blends() if "propagate" not in str(blend.frozen.user_attrs["candidates"])]
    heaviest = max(of_screens[-1].params["members"], key=lambda member: member["weight"])
    found, first = heaviest["params"], search.trials("propagate")[0].params
    for name in ("encoder", "encoder_prompt", "text_smoothing", "text_neighbours"):
        assert first.get(name) == found.get(name)
    assert blended.err.index("The winner so far") < blended.err.index("ridge-003")


def test_other_families_start_from_the_blends_heaviest_screen_and_not_from_a_lucky_leader(blended, tmp_path):
    folder = shutil.copytree(blended.workdir / "news", tmp_path / "news")
    search = Search(folder)
    leader, *_, last = search.ranked(search.trials("ridge"))

    def record_blend(weights, candidates):
        members = [{"model": "ridge", "weight": weight, "params": trial.params} for trial, weight in weights]
        names = [trial.name for trial, _ in weights]
        notes = {"params": {"members": members}, "members": names, "candidates": [each.name for each in candidates]}
        search.start("blend", create_trial(value=0.5, user_attrs=notes))

    record_blend([(leader, 0.2), (last, 0.8)], search.trials("ridge"))
    record_blend([(leader, 1.0)], search.trials())  # what the tuning finds must not move the start of a resumed search
    space = plan_of(dataset=blended.dataset, space=blended.workdir.parent / "space.yaml").space
    starts = {each.family: each.default().model_dump() for each in after_screens(space, folder).families}
    view = itemgetter("encoder", "text_smoothing")
    assert view(starts["propagate"]) == view(last.params) != view(leader.params) == view(starts["ridge"])


@pytest.mark.parametrize(("marked", "start"), [("none", DEFAULT_ENCODER), (DEFAULT_ENCODER, "none")])
def test_no_family_starts_from_an_encoder_that_is_only_screened(blended, tmp_path, marked, start):
    path = tmp_path / "space.yaml"
    path.write_text(SPACE.replace(f"name: {marked}", f"name: {marked}, only_screened: true"))
    space = after_screens(plan_of(dataset=blended.dataset, space=path).space, blended.workdir / "news")
    assert {each.default().model_dump()["encoder"] for each in space.families} == {start}


def test_the_blend_wins_and_is_exported_and_reported(blended, cli):
    blend, place = blended.json["best"]["blend"], ("--name", "news", "--workdir", blended.workdir)
    assert blended.json["winner"] == "blend" and blend.keys() > blended.json["best"]["ridge"].keys()
    assert sum(member["weight"] for member in blend["members"]) == pytest.approx(1, abs=1e-3)
    assert blend["validation"]["mean"] > 0.7
    assert (
        cli("export", *place).out == cli("export", *place, "--model", "blend").out == Path(blend["config"]).read_text()
    )
    assert blend["members"][0]["encoder"] in cli("status", *place).out
    page = Path(cli("report", *place, "--json").json["report"]).read_text(encoding="utf-8")
    assert "The blend" in page and blend["members"][0]["trial"] in page
    assert all(f">ridge-00{number}<" in page.partition("The encoders")[2] for number in range(6))
    assert ">the screen<" in page.partition("Where the time went")[2]


def test_a_search_that_was_cut_off_in_its_screen_has_a_winner_and_resumes(blended, cli, tmp_path):
    folder = shutil.copytree(blended.workdir / "news", tmp_path / "news")
    lines = (folder / "journal.jsonl").read_text().splitlines(keepends=True)
    cut = [number for number, line in enumerate(lines, 1) if '"screened"' in line][3]
    (folder / "journal.jsonl").write_text("".join(lines[:cut]))
    assert api.export("news", workdir=tmp_path)["model"] == "blend"
    resumed = cli("search", *blended.flags[:-3], "--local", "--workdir", tmp_path, "--trials", 1, "--json").json
    assert resumed["best"]["ridge"]["validation"] == blended.json["best"]["ridge"]["validation"]
    assert (resumed["families"]["ridge"]["complete"], resumed["trials"]["complete"], resumed["budget"]) == (6, 1, 1)


def test_an_ended_search_trains_nothing_again_and_refuses_other_names(blended, cli):
    assert cli("search", *blended.flags, "--json").json == blended.json
    refused = cli("search", *blended.flags, "--no-class-names")
    assert refused.code == 2 and "other class names" in refused.err


def test_an_encoder_that_cannot_be_had_stops_a_search_before_it_begins(blended, tmp_path):
    (space := tmp_path / "space.yaml").write_text("{encoders: [{name: none}, {name: nobody/nothing}], ridge: default}")
    flags = ("--dataset", blended.dataset, "--space", space, "--workdir", tmp_path, "--local")
    result = run_module("search", *flags, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert result.code == 2 and "nobody/nothing" in result.err and "--offline" in result.err
    assert not Search(tmp_path / "news").begun


def alone(blend, place):
    """One member of a saved blend, as a classifier."""
    member = blend.model.members[place]
    own = {"model": member.family.name, "params": member.settings.model_dump(), "temperature": 1.0}
    manifest = blend.manifest.model_copy(update=own | {"members": [blend.manifest.members[place]]})
    return tuner.Classifier(manifest, blend.views, [blend.weights[place]], blend.labelled)


def test_a_blend_is_scored_saved_and_logged(blended, pair, cli, tmp_path):
    import mlflow.pyfunc

    flags = ("--config", pair, "--seeds", 2, "--workdir", tmp_path / "runs", "--local")
    final = cli("final", *flags, "--save", tmp_path / "saved", "--json").json
    assert (final["model"], final["encoders"], final["default"]) == ("blend", ["none", DEFAULT_ENCODER], None)
    assert final["accuracy"]["mean"] > 0.7 and "classes' names" in final["notices"][0]
    texts, labels = zip(*made_up_rows(20, seed=1), strict=True)
    folder = (tmp_path / "saved").rename(tmp_path / "moved")
    found = (classifier := tuner.load_classifier(folder)).predict_proba(texts)
    assert (classifier.predict(texts) == labels).mean() > 0.75
    first, second = (alone(classifier, place).predict_proba(texts) for place in (0, 1))
    assert (found.argmax(axis=1) == (first**0.6 * second**0.4).argmax(axis=1)).all()
    (logged,) = (tmp_path / "runs").rglob("artifacts/MLmodel")
    answers = mlflow.pyfunc.load_model(str(logged.parent)).predict(list(texts))
    assert answers["predicted_label"].tolist() == classifier.predict(texts).tolist()
    (folder / "member-2.safetensors").write_bytes(b"")
    with pytest.raises(ValueError, match=r"member-2.*damaged"):
        tuner.load_classifier(folder)


def test_an_ablation_leaves_out_each_member(pair, tmp_path):
    table = api.ablate(
        pair, seeds=1, skip=["no-encoder", "words", "self-training"], workdir=tmp_path, output=tmp_path / "t.md"
    )
    assert [row["key"] for row in table["variants"]] == ["full", "no-member-1", "no-member-2", "no-smoothing"]
    assert "without member 2 (ridge)" in (tmp_path / "t.md").read_text()


def test_a_change_goes_to_the_members_that_can_take_it(pair):
    model = Config.read(pair).to_model()
    network, ridge = (part["params"] for part in model.changed({"dropout": 0.1, "encoder": "x"}).params["members"])
    assert (network["dropout"], network["encoder"], ridge["encoder"]) == (0.1, "x", "x")
    assert ("dropout" in ridge, ridge["encoder_prompt"]) == (False, "")
    with pytest.raises(ValueError, match="Did you mean 'dropout'"):
        model.changed({"dropuot": 0.1})


def test_old_and_new_texts_get_the_same_prompt(pretrained):
    texts = [text for text, _ in made_up_rows(3)]
    settings = make_settings("ridge", {"encoder": pretrained(DEFAULT_ENCODER), "encoder_prompt": "topic: "})
    built = ArtifactBuilder(texts).build(settings)
    both = built.text.with_rows(built.text.reader()(texts))
    prompted = load_encoder(DEFAULT_ENCODER).encode([f"topic: {text}" for text in texts], normalize_embeddings=True)
    assert both.centre == pytest.approx(prompted.mean(axis=0), abs=0.01)
    assert np.einsum("td,td->t", *np.split(both.vectors, 2)).min() > 0.99


@pytest.mark.parametrize(
    ("given", "encoders", "blend", "budget"),
    [
        ({}, {"all-MiniLM-L6-v2", "e5-small-v2"}, True, 24),
        (
            {"space": "large"},
            {"all-MiniLM-L6-v2", "e5-small-v2", "all-mpnet-base-v2", "e5-base-v2", "sentence-t5-base"},
            True,
            24,
        ),
        ({"encoder": "none"}, {"none"}, True, 24),
        ({"models": ["shine"]}, {"all-MiniLM-L6-v2"}, False, 30),
        ({"space": "papers"}, {"all-MiniLM-L6-v2"}, False, 60),
        ({"dataset": SPANISH}, {"paraphrase-multilingual-MiniLM-L12-v2"}, True, 25),
    ],
)
def test_what_the_flags_leave_of_the_strategy(given, encoders, blend, budget, monkeypatch):
    monkeypatch.setattr("tuner.searching.affording.is_on_this_machine", lambda _: False)  # or it adds a larger one
    plan = plan_of(**{"dataset": "demo"} | given)
    assert {Path(config.encoder).name for config in plan.configs()} == encoders
    assert (plan.space.strategy.blend, plan._usual_budget()) == (blend, budget)
    assert len(plan.view_keys()) <= 40


def test_a_foreign_corpus_does_without_english_resources_and_says_so():
    plan = plan_of(dataset=SPANISH).on_this_machine()
    assert not any({"tag", "entity"} & config.views().keys() for config in plan.configs())
    assert sum("do not look English" in notice for notice in plan.notices()) == 1


@pytest.mark.parametrize(
    ("given", "joins"),
    [({}, True), ({"gpus_per_trial": 0}, True), ({"encoder": "none"}, False), ({"trials": 9}, False)],
)
def test_fine_tuning_joins_unasked_where_its_trials_can_load_the_encoder(given, joins):
    assert ("finetune" in plan_of(dataset=SPANISH, **given).space.names) == joins


def test_a_fine_tuned_encoder_is_scored_and_saved_without_the_texts(blended, cli, tmp_path):
    flags = ("--dataset", blended.dataset, "--model", "finetune", "--set", "encoder_steps=8", "--seeds", 1)
    before = load_encoder(DEFAULT_ENCODER).encode("goal")
    final = cli("final", *flags, "--workdir", tmp_path / "runs", "--local", "--save", tmp_path / "saved", "--json").json
    assert final["accuracy"]["mean"] > 0.7
    texts, labels = zip(*made_up_rows(20, seed=1), strict=True)
    assert ((classifier := tuner.load_classifier(tmp_path / "saved")).predict(texts) == labels).mean() > 0.75
    assert classifier.predict_proba(texts[:1]) == pytest.approx(classifier.predict_proba(texts)[:1], abs=1e-3)
    assert (load_encoder(DEFAULT_ENCODER).encode("goal") == before).all()
    assert not list((tmp_path / "saved").rglob("raw*"))
