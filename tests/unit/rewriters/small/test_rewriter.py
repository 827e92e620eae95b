"""The small model as proposer, scorers and judge."""

import json
import math
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch

from fairseq_styletx import DamagedModelError, InputError, StyleTransfer
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.protocols import LOG_PROB, Attempt, Request
from fairseq_styletx.pipeline.reranking import Reranker, Step
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.loading import load_small
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.proposing import Beam
from fairseq_styletx.rewriters.small.tokens import Tokens
from fairseq_styletx.storage.finding import find_model
from fairseq_styletx.text.edits import Edit
from tests.support.paths import FIRST_FORMAT_RUN
from tests.support.tiny_models import tiny_sedae


@pytest.fixture(scope="module")
def backend():
    return load_small(find_model("small"))


@pytest.fixture(scope="module")
def model():
    return StyleTransfer.load("small")


def test_its_scorers_rank_another_proposers_texts(backend):
    source = "The waiter at Zorblat's was rude."
    good, stuttered = "The waiter at Zorblat's was friendly.", "The waiter waiter was was friendly."
    offers = [stuttered, "The waiter at Zorblat's was horrible.", "Great pizza!", good]
    pipeline = backend.pipeline(RewriteOptions(nbest=4))
    ranker = replace(pipeline.ranker, proposers=[lambda requests: [offers for _ in requests]])
    [result] = replace(pipeline, ranker=ranker).rewrite([source], "positive")
    assert (result.text, result.status) == (good, "rewritten")
    assert result.edits == [Edit(28, 32, "rude", "friendly")]

    features = {rewrite.text: rewrite.features for rewrite in result.sentences[0].rewrites}
    assert features.keys() == set(offers)
    assert features[good]["edits"] == -1
    assert features[stuttered]["repeats"] < features[good]["repeats"] == 0
    assert features[offers[1]]["style"] < math.log(0.5) < features[good]["style"]


def test_a_text_has_the_same_features_whoever_proposed_it(backend):
    source, pipeline = (
        "The waiter at Zorblat's was rude.",
        backend.pipeline(RewriteOptions(nbest=4)),
    )
    [found] = pipeline.rewrite([source], "positive")[0].sentences
    offers = [rewrite.text for rewrite in found.rewrites]
    ranker = replace(pipeline.ranker, proposers=[lambda requests: [offers for _ in requests]])
    [offered] = replace(pipeline, ranker=ranker).rewrite([source], "positive")[0].sentences
    assert len(offers) == 4
    assert {r.text: r.features for r in offered.rewrites} == {
        r.text: pytest.approx(r.features, abs=0.05) for r in found.rewrites
    }


def test_a_score_is_the_weighted_sum_of_named_features(backend):
    pipeline = backend.pipeline(RewriteOptions(nbest=5))
    [sentence] = pipeline.rewrite(["The soup was cold."], "positive")[0].sentences
    names = {LOG_PROB, "style", "edits", "content", "repeats", "leftover", "clauses", "fluency"}
    assert len(sentence.rewrites) == 5
    for rewrite in sentence.rewrites:
        assert rewrite.features.keys() == names
        total = sum(pipeline.ranker.weights[name] * rewrite.features[name] for name in names)
        assert rewrite.score == pytest.approx(total, abs=1e-3)


def test_no_candidate_keeps_the_log_probability_of_one_that_it_merged_with(corpus):
    rewriter, source = tiny_sedae(corpus), [4, 5, 6]
    rewriter.output_bias.data[[2, 4]] = torch.tensor([-9.0, 3.0])
    generator, tokens = Generator(rewriter, 6, 0, 2), Tokens(corpus.vocabulary, corpus.styles)

    def own_log_prob(output):
        [(hypothesis, _)] = generator.force([source], [output], [0])
        return pytest.approx(hypothesis.log_prob, abs=1e-4)

    [found] = generator.rewrite([source], [0])
    borrowers = [h for h in found if h.log_prob != own_log_prob(h.tokens)]
    assert borrowers
    assert all(hypothesis.is_estimated for hypothesis in borrowers)

    beam, request = Beam(generator, tokens), Request("a b c", "x")
    [ranking] = Reranker([beam], [Step(beam.log_probs)], {LOG_PROB: 1}).rank([request])
    assert len(ranking) == len(found)
    for candidate in ranking:
        output = tokens.hypothesis(Attempt(request, candidate)).tokens
        assert candidate.features[LOG_PROB] == own_log_prob(output)


def test_a_sentence_left_alone_has_no_score(model):
    texts = ["The soup was delicious.", "cold " * 101, "The soup was cold. We came at 5 on Monday."]
    sentences = [s for result in model.transfer(texts, "positive") for s in result.sentences]
    rewritten = sentences.pop(2)
    assert rewritten.status == "rewritten"
    assert rewritten.rewrites[0].score is not None
    assert [s.status for s in sentences[:2]] == ["already_in_style", "skipped"]
    for [rewrite] in (sentence.rewrites for sentence in sentences):
        assert (rewrite.score, rewrite.features, rewrite.as_dict()["score"]) == (None, {}, None)


def test_eight_threads_on_one_model_equal_one(model):
    def rewrite(thread):
        names = [f"Zq{'abcdefgh'[thread] * length}x" for length in range(1, 9)]
        texts = [
            f"The {first.lower()} at {second} was cold, and {third} was rude."
            for first, second, third in zip(names, names[::-1], names[3:], strict=False)
        ]
        results = [model.transfer(text, "positive", nbest=3) for text in texts]
        assert all(name in result for name, result in zip(names[::-1], results, strict=False))
        return [result.as_dict() for result in results], model.explain(texts[0]).as_dict()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(rewrite, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert together == list(map(rewrite, range(8)))


def test_parsing_leaves_the_vocabulary_and_earlier_sentences_as_they_were(corpus):
    vocabulary = corpus.vocabulary
    [first], [second] = vocabulary.parse(["a zed"]), vocabulary.parse(["yak b"])
    assert len(vocabulary) == vocabulary.size == 20
    spelt = [vocabulary.knowing(s.unknown_words).sentence(s.ids).text for s in (first, second)]
    assert spelt == ["a zed", "yak b"]


def test_an_explanation_as_a_dict_is_plain_data(model):
    found = json.loads(json.dumps(model.explain("The waiter was rude.").as_dict()))
    [sentence] = found["sentences"]
    source, [rewrite] = sentence["source"], sentence["rewrites"]
    assert source.keys() == rewrite.keys() == {"text", "style", "probability", "words"}
    assert (source["style"], rewrite["style"]) == ("negative", "positive")
    assert rewrite["text"] == model.transfer("The waiter was rude.", "positive")
    assert [(word["text"], word["start"]) for word in source["words"]] == [
        ("The", 0),
        ("waiter", 4),
        ("was", 11),
        ("rude", 15),
        (".", 19),
    ]
    assert max(source["words"], key=lambda word: word["relevance"])["text"] == "rude"


def test_helpers_follow_the_rewriter_to_its_device():
    loaded = load_small(FIRST_FORMAT_RUN).networks
    networks = Networks(loaded.corpus, loaded.rewriter, loaded.options)
    assert networks.opposition.classifier.device == networks.rewriter.device
    networks.rewriter.to("meta")
    # The classifier was loaded before the move, and the language model is loaded after it.
    for helper in (networks.opposition.classifier, networks.classifier, networks.language_model):
        assert {tensor.device.type for tensor in helper.state_dict().values()} == {"meta"}


def with_options(**options):
    return lambda data: json.dumps(json.loads(data) | {"transfer_options": options}).encode()


def halved(data):
    return data[: len(data) // 2]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("run.json", halved),
        ("run.json", with_options(rerank_style="much")),
        ("run.json", with_options(unheard_of=1)),
        ("back_translation/checkpoint_best.pt", halved),
        ("classifier/checkpoint_best.pt", lambda data: b""),
        ("language_model/checkpoint_best.pt", lambda data: b"text"),
        ("corpus/sentencepiece.model", halved),
        ("bin/dict.*.txt", lambda data: b"\xff" + data),
        ("bin/dict.*.txt", lambda data: b"no count\n"),
    ],
)
def test_a_damaged_model_has_its_own_error_which_names_the_file(tmp_path, pattern, damage):
    paths = sorted(shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run").glob(pattern))
    for path in paths:
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError) as caught:
        StyleTransfer.load(tmp_path / "run")
    assert caught.type is DamagedModelError
    assert str(paths[0]) in str(caught.value)


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["model"].pop("output_bias"),
        lambda state: state["model"].pop("fingerprint"),
        lambda state: state["model"].update(output_bias=torch.zeros(3)),
        lambda state: state.pop("model"),
        lambda state: state["cfg"].pop("model"),
    ],
    ids=["a weight", "the fingerprint", "a shape", "all weights", "the settings"],
)
def test_a_checkpoint_that_lacks_a_part_is_damaged(tmp_path, damage):
    path = (
        shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run") / "back_translation/checkpoint_best.pt"
    )
    state = torch.load(path)
    damage(state)
    torch.save(state, path)
    with pytest.raises(DamagedModelError, match=r"checkpoint_best\.pt"):
        StyleTransfer.load(tmp_path / "run")


def test_a_wrong_folder_is_no_damaged_model(tmp_path):
    with pytest.raises(InputError) as caught:
        StyleTransfer.load(tmp_path)
    assert caught.type is InputError
