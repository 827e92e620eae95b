"""What the library does in the program that hosts it."""

import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import asdict

import cloudpickle
import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import WhitespaceSplit

from fairseq_styletx import StyleTransfer
from fairseq_styletx.models.hugging_face import transformers
from fairseq_styletx.models.pretrained import AdaptedModel, PretrainedConfig, adapter_settings
from tests.support.helpers import run
from tests.support.paths import FIRST_FORMAT_RUN

TEXT = "The soup was bland on Monday."


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run")


HOST = """
import gc, logging, os, pickle, sys, warnings
import torch

def state():
    return [
        sys.excepthook, list(warnings.filters), dict(os.environ), gc.get_freeze_count(),
        logging.root.level, list(logging.root.handlers), torch.load, torch.get_num_threads(),
        torch.get_rng_state().tolist(), set(torch.serialization.get_safe_globals()),
    ]

before = state()
model, text = pickle.load(sys.stdin.buffer)
result = model.transfer(text, "positive")
assert state() == before
from fairseq import checkpoint_utils
assert checkpoint_utils.torch_persistent_save.__module__ == "fairseq.checkpoint_utils"
pickle.dump(result, sys.stdout.buffer)
"""


def test_a_pickled_model_rewrites_in_another_program_and_leaves_it_alone(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    model = StyleTransfer.load("run")
    host = subprocess.run(
        [sys.executable, "-c", HOST],
        input=pickle.dumps((model, TEXT)),
        capture_output=True,
        cwd="/",
    )
    assert host.returncode == 0, host.stderr.decode()
    result = pickle.loads(host.stdout)
    assert result.status == "rewritten"
    assert result.as_dict() == model.transfer(TEXT, "positive").as_dict()


def test_a_model_is_unpickled_once_until_its_run_changes(folder):
    first = pickle.dumps(StyleTransfer.load(folder))
    assert pickle.loads(first) is pickle.loads(first)
    os.utime(folder / "run.json", (2**32, 2**32))
    assert pickle.loads(pickle.dumps(StyleTransfer.load(folder))) is not pickle.loads(first)


@pytest.mark.parametrize("dumps", [pickle.dumps, cloudpickle.dumps])
def test_a_shipped_model_is_pickled_by_its_name(dumps):
    pickled = dumps(StyleTransfer.load("small"))
    assert b"shipped" not in pickled
    assert pickle.loads(pickled).styles == ["negative", "positive"]


def test_a_pretrained_rewriter_is_pickled_without_its_weights(tmp_path):
    words = ["<unk>", "</s>", "yes", "no", "Yes", "No", *TEXT.split()]
    cutter = Tokenizer(WordLevel({word: place for place, word in enumerate(words)}, "<unk>"))
    cutter.pre_tokenizer = WhitespaceSplit()
    library, backbone = transformers(), tmp_path / "backbone"
    tokenizer = library.PreTrainedTokenizerFast(tokenizer_object=cutter, eos_token="</s>")
    tokenizer.save_pretrained(backbone)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = library.LlamaConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    library.LlamaForCausalLM(config).save_pretrained(backbone)
    cfg = PretrainedConfig("pretrained", str(backbone), styles="a,b", meaning_styles="a,b")
    weights = AdaptedModel(adapter_settings(cfg), half=False).state_dict()
    state = {"cfg": {"model": asdict(cfg)}, "optimizer_history": [], "extra_state": {}}
    torch.save(state | {"model": weights}, tmp_path / "checkpoint.pt")
    run(f"styletx export {tmp_path}/checkpoint.pt --out {tmp_path}/model")

    model = StyleTransfer.load(tmp_path / "model")
    assert len(pickled := pickle.dumps(model)) < 1000
    assert (again := pickle.loads(pickled)) is not model
    assert again.transfer(TEXT, "b").as_dict() == model.transfer(TEXT, "b").as_dict()


def test_a_dict_of_texts_is_refused(folder):
    with pytest.raises(TypeError, match="text is a dict, whose keys would be rewritten"):
        StyleTransfer.load(folder).transfer({"text": TEXT}, "positive")
