"""What a GPU needs of the code, as far as a CPU can check it."""

import pytest
import torch
from torch.overrides import TorchFunctionMode

from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.datasets import pad_sentences, shift_right
from fairseq_styletx.models.devices import autocast
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.generation.search import GPU_CHECK_STEPS, Search, beam_search
from fairseq_styletx.rewriters.small.generation.soft import generate_soft
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.options import SmallOptions
from fairseq_styletx.rewriters.small.scoring.relevance import word_relevance
from fairseq_styletx.storage.layout import CLASSIFIER
from fairseq_styletx.training.hardware import Hardware
from tests.support.paths import FIRST_FORMAT_RUN
from tests.support.tiny_models import REWRITERS, tiny_classifier, tiny_language_model, tiny_wst

SOURCES = [[4, 5, 6], [7, 8, 19, 10, 3]]


def train_and_rewrite(model, precision="full"):
    source = pad_sentences(SOURCES, model.device)
    with autocast(precision, model.device):
        shortlist = Shortlist.sampled(model.vocabulary_size, 6, source)
        decoded = model(source, shift_right(source), source.new_tensor([0, 1]), shortlist=shortlist)
        loss = -shortlist.pick(decoded.log_probs, source).sum()
    loss.backward()
    model.precision = precision
    generator = Generator(model, 3, 8, merge_after=2)
    assert all(best.log_prob < 0 for best, *_ in generator.rewrite(SOURCES, [0, 1]))
    return [hypothesis.log_prob for hypothesis, _ in generator.force(SOURCES, SOURCES, [0, 1])]


@pytest.mark.parametrize("name", REWRITERS)
def test_no_rewriter_makes_a_tensor_on_the_default_device(corpus, name):
    model = REWRITERS[name](corpus)
    expected = train_and_rewrite(model)
    # Any tensor made without naming a device now has no data, and fails where it is used.
    with torch.device("meta"):
        assert train_and_rewrite(model) == expected


def test_no_helper_makes_a_tensor_on_the_default_device(corpus):
    classifier, language_model, wst = (
        make(corpus) for make in (tiny_classifier, tiny_language_model, tiny_wst)
    )
    source = pad_sentences(SOURCES)

    def scores():
        torch.manual_seed(0)
        whole = Shortlist.whole(wst.vocabulary_size, wst.device)
        soft = generate_soft(wst, source, source.new_tensor([0, 1]), whole, 0.5, True, True)
        return [
            classifier.log_probs(SOURCES).tolist(),
            language_model.log_probs(SOURCES, [0, 1], 8).tolist(),
            word_relevance(classifier, [corpus.vocabulary.group(SOURCES[1])], [1])[0].tolist(),
            soft.words.tolist(),
        ]

    expected = scores()
    with torch.device("meta"):
        assert scores() == expected


@pytest.mark.parametrize("name", REWRITERS)
def test_mixed_precision_gives_nearly_the_same_scores(corpus, name):
    model = REWRITERS[name](corpus)
    full, mixed = (train_and_rewrite(model, precision) for precision in ("full", "mixed"))
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.1)


class CountWaits(TorchFunctionMode):
    """Counts the calls that would make the host wait for a GPU."""

    WAITING = ("item", "tolist", "nonzero", "unique", "equal", "cpu", "__bool__", "__int__")
    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.count += function.__name__ in self.WAITING
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", REWRITERS)
def test_search_as_on_a_gpu_does_not_wait_at_every_token(corpus, name):
    model = REWRITERS[name](corpus)
    model.output_bias.data[2] = -99  # Never ends early.

    def waits(length):
        source, search = pad_sentences([[4] * length]), Search(3, 8, merge_after=2)
        with torch.no_grad(), CountWaits() as counter:
            beam_search(model, source, torch.tensor([1]), search, prunes=False)
        return counter.count

    # 32 more words allow 48 more steps.
    assert waits(34) - waits(2) <= 48 / GPU_CHECK_STEPS


def test_a_helper_loaded_before_the_rewriter_moves_follows_it():
    corpus = Corpus(FIRST_FORMAT_RUN / "bin")
    options = SmallOptions(classifier=str(FIRST_FORMAT_RUN / CLASSIFIER))
    networks = Networks(corpus, tiny_wst(corpus), options)
    early = networks.opposition
    networks.rewriter.to("meta")
    assert networks.opposition.classifier.device.type == "meta"
    assert early is networks.opposition


def before_each_rnn(model, observe):
    """A list that gains what `observe` sees whenever one of cuDNN's layers is about to run."""
    seen = []
    for module in model.modules():
        if isinstance(module, torch.nn.RNNBase):
            module.register_forward_pre_hook(lambda rnn, inputs: seen.append(observe(rnn)))
    return seen


@pytest.mark.parametrize("is_training", [False, True])
def test_gradients_pass_through_a_frozen_gru_only_without_cudnn(corpus, is_training):
    model = tiny_language_model(corpus).train(is_training)
    seen = before_each_rnn(model, lambda rnn: torch.backends.cudnn.enabled)
    embedded = torch.zeros(1, 3, 6, requires_grad=True)
    model.predict(embedded, torch.tensor([2]), torch.tensor([0]), Shortlist.whole(20, model.device))
    assert seen == [is_training] * 2


@pytest.mark.parametrize("name", [*REWRITERS, "language model"])
def test_no_rnn_runs_under_a_gpus_autocast_which_would_mean_float16(corpus, name):
    model = REWRITERS.get(name, tiny_language_model)(corpus)
    seen = before_each_rnn(model, lambda rnn: torch.is_autocast_enabled("cuda"))
    source, whole = pad_sentences(SOURCES), Shortlist.whole(20, model.device)
    previous = [shift_right(source)] if name in REWRITERS else []
    # Not by `torch.autocast`, which stays off where there is no GPU.
    torch.set_autocast_enabled("cuda", True)
    try:
        model(source, *previous, torch.tensor([0, 1]), shortlist=whole)
    finally:
        torch.set_autocast_enabled("cuda", False)
    assert set(seen) == {False}


def test_a_gpu_whose_driver_is_too_old_is_none(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    found = Hardware.find(2)
    assert (found.has_gpu, found.workers) == (False, 2)
