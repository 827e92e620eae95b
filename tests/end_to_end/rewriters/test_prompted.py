"""A backbone that is shown examples, on a tiny random Granite."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from huggingface_hub import constants

from fairseq_styletx import InputError, StyleTransfer
from fairseq_styletx.data.prompts import Encoded
from fairseq_styletx.rewriters.pretrained import attempts
from fairseq_styletx.rewriters.pretrained.few_shot import few_shot
from fairseq_styletx.rewriters.pretrained.onnx import network as engine
from fairseq_styletx.rewriters.pretrained.onnx.drafts import drafts
from fairseq_styletx.rewriters.pretrained.onnx.prefixes import PrefixCache
from fairseq_styletx.rewriters.pretrained.search import Continuation, Task, beam_search
from fairseq_styletx.rewriters.pretrained.torch.loading import load_on_torch
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.style import Style
from fairseq_styletx.training.examples.from_ready import written_by_ready
from tests.support.tiny_backbone import CHAT, PAIRS, write_granite

COLD, HOT = PAIRS[0][:2]
SHOWN = [list(pair[:2]) for pair in PAIRS]


@pytest.fixture(scope="module")
def folder(backbone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompted")
    granite = write_granite(backbone, folder / "granite")
    AdapterSettings(str(granite), "", 0, ["positive"], ["positive"], {}, "", chat=CHAT).save(folder)
    Style("positive", "Be kind.", changes="meaning", pairs=SHOWN).save(
        folder / "styles/positive.json"
    )
    general = {
        "instruction": "Any.",
        "for_pairs": "Alike.",
        "for_edits": "Drop {}.",
        "plain": "plain",
        "examples": [["x", "y", "z"]],
    }
    (folder / "described.json").write_text(json.dumps({"format_version": 1, **general}))
    return folder


@pytest.fixture
def scripted(monkeypatch):
    """`replies` are given in turn. `asked` has each whole prompt, with its task."""
    script = SimpleNamespace(replies=[], asked=[])
    whole = engine.EngineNetwork.for_one_thread

    def remembering(network, prefix=()):
        own = whole(network)
        own.prefix = list(prefix)
        return own

    def search(model, tasks, beam, margin, asks):
        script.asked += [(model.prompts.text(model.prefix + task.prompt), task) for task in tasks]
        return [[Continuation(0, model.prompts.tokens(script.replies.pop(0)))] for _ in tasks]

    monkeypatch.setattr(engine.EngineNetwork, "for_one_thread", remembering)
    monkeypatch.setattr(attempts, "beam_search", search)
    return script


def after_prefix(network):
    return network.for_one_thread(
        few_shot(network.prompts, Style("positive", "Be kind.", pairs=SHOWN), None).prefix
    )


def test_a_chat_is_spelt_with_its_markers_and_a_users_text_without(folder):
    prompts = engine.EngineNetwork(folder).prompts
    tokens = prompts.prefix("Be kind.", [["x", "a <end>", "b"]]) + prompts.opening("x")
    assert prompts.text(tokens) == "sBe kind.<end>uMake x:\na <end><end>ab<end>uMake x:"
    assert tokens.count(prompts.end) == 3


def test_after_a_long_prefix_the_engine_scores_as_torch_does(folder):
    ours, theirs = after_prefix(engine.EngineNetwork(folder)), after_prefix(load_on_torch(folder))
    rows = [Encoded(tokens := ours.prompts.tokens(text * 2), 1, len(tokens)) for text, _ in SHOWN]
    found, expected, bare = (
        np.concatenate([s.log_probs for s in network.read(rows)])
        for network in (ours, theirs, ours.for_one_thread())
    )
    assert np.abs(found - expected).max() < 0.1 * expected.std() < np.abs(bare - expected).max()


def test_both_decoders_see_the_prefix_past_their_padding(folder):
    networks = after_prefix(engine.EngineNetwork(folder)), after_prefix(load_on_torch(folder))
    prompts = [networks[0].prompts.tokens(text) for text in (COLD, PAIRS[4][0])]
    ours, theirs = (
        [[v for _, v in c.log_probs] for c in n.decoder(prompts, prompts, 3).choices()]
        for n in networks
    )
    assert np.array(ours) == pytest.approx(np.array(theirs), abs=0.05)


@pytest.mark.parametrize(
    ("written", "guesses"),
    [
        ([], [(1,), (1, 2), (1, 2, 3)]),
        ([1, 9], [(3,), (2,), (4,)]),
        ([1, 9, 3, 4], [(2,), (2, 5)]),
        ([9, 4, 2], [(5,)]),
        ([9] * 6, []),
    ],
)
def test_drafting_resumes_where_the_source_matches_or_after_an_edit(written, guesses):
    assert list(drafts([1, 2, 3, 4, 2, 5], written, 3)) == guesses


def test_drafts_change_no_result(folder, monkeypatch):
    def steps(size):
        monkeypatch.setattr(engine, "TOKENS_PER_STEP", size)
        network = after_prefix(engine.EngineNetwork(folder))
        task = Task(
            network.prompts.turn(COLD, "positive"), 9, network.prompts.tokens(COLD), edit_cost=20
        )
        runs, run = [], network._tree._run
        monkeypatch.setattr(network._tree, "_run", lambda *given: runs.append(1) or run(*given))
        return beam_search(network, [task], 1, asks=False), len(runs)

    (plain, many), (drafted, few) = steps(1), steps(6)
    assert [h.tokens for h in plain[0]] == [h.tokens for h in drafted[0]]
    assert few <= many


def test_a_prefix_is_read_once_and_again_if_its_file_is_damaged(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    reads, read = [], PrefixCache._read
    monkeypatch.setattr(PrefixCache, "_read", lambda *given: reads.append(1) or read(*given))
    first, second = (after_prefix(engine.EngineNetwork(folder))._tree.prefix for _ in range(2))
    assert len(reads) == 1 and np.array_equal(first, second)
    [path] = tmp_path.glob("*/*/prefixes/*")
    path.write_bytes(path.read_bytes()[:-500] + bytes(500))
    assert np.array_equal(after_prefix(engine.EngineNetwork(folder))._tree.prefix, first)
    assert len(reads) == 2


def test_a_passage_follows_the_rewrites_before_it(folder, monkeypatch):
    asked = []

    def search(model, tasks, beam, margin, asks):
        asked.append([model.prompts.text(task.prompt) for task in tasks])
        return [[Continuation(0, model.prompts.tokens(HOT))] for _ in tasks]

    monkeypatch.setattr(attempts, "beam_search", search)
    results = StyleTransfer.load(folder).transfer([f"{COLD}\n\nIt was bad.", "So bad."], "positive")
    assert results == [f"{HOT}\n\n{HOT}", HOT]
    assert asked == [
        [f"{COLD}<end>a", "So bad.<end>a"],
        [f"{COLD}<end>a{HOT}<end>uMake positive:\nIt was bad.<end>a"],
    ]


@pytest.mark.parametrize("backend", ["engine", "torch"])
def test_it_explains_and_changes_a_text_only_under_rewritten(folder, backend):
    model = StyleTransfer.load(folder, backend=backend)
    results = model.transfer([COLD, ""], "positive", relevance=True, nbest=2)
    assert [result != result.source for result in results] == [
        r.status == "rewritten" for r in results
    ]
    [sentence] = model.explain(COLD, "positive", strength=0).sentences
    assert [word.text for word in sentence.source.words] == ["The", "soup", "was", "cold", "."]


def test_too_little_memory_gets_one_line_that_names_fast(folder, tmp_path):
    own = shutil.copytree(folder, tmp_path / "model")
    Card(megabytes=10**9).save(own)
    with pytest.raises(InputError, match=r"needs 1,000,000,000 MB of memory.*--model fast"):
        StyleTransfer.load(own, backend="engine").transfer(COLD, "positive")


GENERAL = "sAny.<end>uMake x:\ny<end>az<end>"


def test_a_described_style_follows_the_examples_of_other_styles(folder, scripted):
    scripted.replies = [HOT]
    assert StyleTransfer.load(folder).transfer(COLD, "like a log") == HOT
    assert scripted.asked[0][0] == f"{GENERAL}uMake like a log:\n{COLD}<end>a"


def test_a_copy_is_not_said_to_have_a_described_style(folder, scripted):
    scripted.replies = [COLD] * 3
    assert StyleTransfer.load(folder).transfer(COLD, "like a log").status == "not_moved"
    assert [task.edit_cost for _, task in scripted.asked] == [0.5, -1, 0.125]


def test_enough_pairs_stand_alone_and_set_the_closeness(folder, scripted):
    scripted.replies = [HOT]
    StyleTransfer.load(folder).transfer(COLD, "mine", examples=[("a b", "a c")] * 5)
    [(prompt, task)] = scripted.asked
    assert (
        prompt
        == "sAlike.<end>" + "uMake mine:\na b<end>aa c<end>" * 5 + f"uMake mine:\n{COLD}<end>a"
    )
    assert task.edit_cost == 1.1


def test_light_edits_are_named_and_a_word_that_they_all_drop_is_dear(folder, scripted):
    scripted.replies, pair = [HOT], ("so it is all very cold", "so it is all very")
    StyleTransfer.load(folder).transfer(COLD, "mine", examples=[pair] * 5)
    [(prompt, task)] = scripted.asked
    assert prompt.startswith("sDrop cold.<end>")
    tokens = engine.EngineNetwork(folder).prompts.tokens
    assert (
        task.token_costs[tokens(" cold")[0]],
        task.token_costs[tokens(" soup")[0]],
    ) == pytest.approx((8, -4.6))


def test_samples_are_made_plain_once_and_shown_as_pairs(folder, scripted):
    scripted.replies, model = ["Hello.", HOT, HOT], StyleTransfer.load(folder)
    for _ in range(2):
        model.transfer(COLD, "salty", examples=["Ahoy."])
    assert [prompt.removeprefix(GENERAL) for prompt, _ in scripted.asked] == [
        "uMake plain:\nAhoy.<end>a",
        *[f"uMake salty:\nHello.<end>aAhoy.<end>uMake salty:\n{COLD}<end>a"] * 2,
    ]


def test_examples_past_the_limit_are_refused_before_any_is_read(folder):
    with pytest.raises(InputError, match="the model reads 10,000"):
        StyleTransfer.load(folder).rewriting("mine", examples=[("a" * 900, "b" * 900)] * 6)


def test_a_text_is_asked_in_its_language_and_a_translation_is_held_back(folder, scripted):
    german = "Die Suppe war kalt, und der Kellner war unfreundlich."
    scripted.replies = ["The soup was hot, and the waiter was very friendly."] * 3
    style = Style("nett", "Sei nett.", "de", pairs=SHOWN[:1] * 5)
    result = StyleTransfer.load(folder).transfer(german, style)
    assert (result, result.status, result.problems[0].kind) == (german, "unsure", "language")
    assert scripted.asked[0][0].startswith("sSei nett.<end>uMake nett:")


def test_a_variant_pays_for_the_phrases_of_those_before_it_but_for_no_number(folder, scripted):
    first, other = "The soup was hot for 2", "Kind staff"
    scripted.replies, model = [first, f"{first}!", other], StyleTransfer.load(folder)
    assert model.transfer("The soup was cold for 2", "positive", variants=2).variants == [
        first,
        other,
    ]
    text = engine.EngineNetwork(folder).prompts.text
    assert {text([token]) for _, token in scripted.asked[1][1].pair_costs} >= {"The", "soup", "hot"}
    assert "2" not in {text([token]) for _, token in scripted.asked[1][1].pair_costs}


def test_pairs_are_written_from_what_passes_and_none_twice(folder, scripted, tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_styletx.training.examples.from_ready.CHUNK", 1)
    model, texts = StyleTransfer.load(folder), [COLD, "Pay 5 of them.", "Rude staff"]
    scripted.replies, goal = [HOT, *["Pay 6 of them."] * 3], model.style("like a log")
    with pytest.raises(IndexError):
        written_by_ready(model, goal, texts, tmp_path, 100)
    scripted.replies = ["Kind staff"]
    pairs, dropped = written_by_ready(model, goal, texts, tmp_path, 100)
    assert pairs == [(COLD, HOT), ("Rude staff", "Kind staff")]
    assert dropped == {"rewrites that the check held back": 1}
