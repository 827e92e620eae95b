"""The teacher, on a tiny untrained network saved as Hugging Face saves one."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
import torch

from fairseq_styletx import InputError, StyleTransfer
from fairseq_styletx.data.datasets import pad_sentences
from fairseq_styletx.formats.corpus.examples import Example, write_examples
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.rewriters.small.loading import load_small
from fairseq_styletx.rewriters.small.teacher import loading
from fairseq_styletx.rewriters.small.teacher.model import Teacher, TeacherConfig
from fairseq_styletx.rewriters.small.teacher.packing import check_packing
from fairseq_styletx.rewriters.small.teacher.ranker import doubtful_places, single_edits
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.storage.pool import Pool
from tests.support.helpers import (
    refusal,
    stock_command,
    tiny_corpus,
    train,
    train_command,
    trained,
)

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """Its pieces are single bytes, so every word has several."""
    folder = tmp_path_factory.mktemp("pretrained")
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: n for n, c in enumerate(alphabet)}, [])
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=256, num_hidden_layers=2, initializer_range=0.5, **sizes
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def test_a_tree_of_sentences_reads_as_each_does_alone(network, tmp_path):
    corpus = tiny_corpus(tmp_path, ["so", "was", "n't", ".", "rare"], "xy")
    teacher = Teacher(
        TeacherConfig(architecture=loading.architecture(network), hidden_dim=4), corpus
    )
    model, tokenizer = loading.download(network)
    teacher.adopt(model, tokenizer, corpus.vocabulary)
    states = teacher.read(pad_sentences([[4, 5, 6, 7], [4, 5, 7], [3]]))
    for row, place, text in [(0, 3, " so wasn't"), (1, 3, " so was."), (1, 0, ""), (2, 1, " rare")]:
        alone = model.base_model(**tokenizer(f"\n{text}", return_tensors="pt")).last_hidden_state
        torch.testing.assert_close(states[row, place], alone[0, -1], atol=1e-4, rtol=0)
    # "so", "was", "rare" and the unknown word all begin with a space, and are equally common.
    assert teacher.output_bias[3:].exp().tolist() == pytest.approx([0.25, 0.25, 0.25, 1, 1, 0.25])


def test_single_edits_delete_replace_and_insert():
    a, b, c = (4,), (5,), (9,)
    assert list(single_edits([a, b], [1], [[8], [9]])) == [[a], [a, c], [a, c, b]]


def test_places_near_an_edit_or_a_leftover_are_doubtful():
    source = [(n,) for n in range(4, 13)]
    output = [*source[:2], (99,), *source[3:]]
    assert doubtful_places(source, output, [False] * 8 + [True]) == [1, 2, 3, 7, 8]


@pytest.mark.slow
def test_a_teacher_extends_a_run_whose_small_model_then_needs_none(
    network, tiny_data, tiny_run, tmp_path
):
    folder = shutil.copytree(tiny_run, tmp_path / "run")
    train = f"styletx train {tiny_data} --out {folder}"
    assert "has no teacher" in refusal(f"styletx transfer --model {folder} --to positive --teacher")
    copy = shutil.copytree(network, tmp_path / "pretrained model")
    assert "denoising" not in trained(f"{train} --teacher '{copy}'").stderr
    assert Manifest.load(folder).checkpoint == "distillation/checkpoint_last.pt"
    assert Pool(folder / "distillation").load_round(1)

    shutil.rmtree(copy)
    text = "the soup was bland on monday ."
    taught = StyleTransfer.load(folder, teacher=True).transfer(
        text, "positive", source="negative", keep="on monday", nbest=20
    )
    rewrites = taught.sentences[0].rewrites
    assert all("on monday" in rewrite.text for rewrite in rewrites)
    assert rewrites == sorted(rewrites, key=lambda rewrite: -rewrite.score)

    # A beam of two and the source make three candidates, so any more are the teacher's.
    backend, request = load_small(folder, teacher=True), Request(text, "positive")
    # Every word is made doubtful, whatever so brief a training has taught the classifier.
    [source] = backend.tokens.sources([request])
    source.opposition[:] = 1
    [ranking] = backend.pipeline(RewriteOptions(beam=2)).ranker.rank([request])
    assert len({candidate.text for candidate in ranking}) > 3

    shutil.rmtree(folder / "teacher")
    assert StyleTransfer.load(folder).transfer(text, "positive").source == text


def test_a_teacher_that_cannot_be_used_is_refused_before_training(demo_data, tmp_path):
    transformers.BertConfig(architectures=["BertForMaskedLM"]).save_pretrained(tmp_path / "bert")
    train = f"styletx train {demo_data} --out {tmp_path}/run --teacher"
    assert "not a left-to-right language model" in refusal(f"{train} {tmp_path}/bert")
    assert "cannot load the teacher" in refusal(f"{train} {Path(__file__).parent}")
    assert not (tmp_path / "run").exists()


SMALL = {"vocab_size": 256, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.mark.parametrize(
    ("kind", "settings", "is_fit"),
    [
        ("llama", {"intermediate_size": 16}, True),
        ("gpt2", {}, True),
        ("mpt", {}, False),
        ("bloom", {}, False),
        ("gpt_neo", {"attention_types": [[["global", "local"], 1]]}, False),
        ("lfm2", {"num_key_value_heads": 2, "layer_types": ["conv", "full_attention"]}, False),
    ],
)
def test_only_a_network_that_reads_a_tree_as_single_sentences_may_teach(kind, settings, is_fit):
    config = transformers.AutoConfig.for_model(kind, **SMALL, **settings, initializer_range=0.3)
    with nullcontext() if is_fit else pytest.raises(InputError, match="misreads sentences"):
        check_packing(transformers.AutoModel.from_config(config), kind)


def test_a_teacher_that_misreads_trees_is_refused_before_training(network, tiny_data, tmp_path):
    folder = shutil.copytree(network, tmp_path / "mpt")
    transformers.MptForCausalLM(transformers.MptConfig(**SMALL)).save_pretrained(folder)
    train = f"styletx train {tiny_data} --out {tmp_path}/run --teacher {folder}"
    assert "misreads sentences" in refusal(train)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_the_pretrained_rewriter_refuses_what_its_search_would_ignore(network, tmp_path):
    backbone = shutil.copytree(network, tmp_path / "backbone")
    transformers.AutoTokenizer.from_pretrained(network, eos_token="~").save_pretrained(backbone)
    for split in ("train", "valid"):
        write_examples(tmp_path / f"{split}.jsonl", [Example("bad soup", "good soup", "positive")])
    flags = f"--task style_pairs --arch pretrained --criterion rewriting --backbone {backbone}"
    assert "--amp is not supported" in refusal(train_command(tmp_path, tmp_path, f"{flags} --amp"))
    train(tmp_path, tmp_path, f"{flags} --max-epoch 1 --store-ema")
    flags = "--task style_pairs --target-style positive --gen-subset valid"
    generate = stock_command("generate", tmp_path, tmp_path / "checkpoint_last.pt", flags)
    assert "--max-len-b is not supported" in refusal(f"{generate} --max-len-b 3")
