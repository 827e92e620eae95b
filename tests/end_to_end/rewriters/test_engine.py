"""The engine against torch, its tree of tokens, and its cache."""

import errno
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from onnxruntime import InferenceSession

from fairseq_styletx import StyleTransfer
from fairseq_styletx.data.rounding import quantised
from fairseq_styletx.errors import DamagedModelError, InputError
from fairseq_styletx.rewriters.pretrained.onnx import conversion, tree
from fairseq_styletx.rewriters.pretrained.onnx.graph import Graph
from fairseq_styletx.rewriters.pretrained.onnx.network import EngineClassifier, EngineNetwork
from fairseq_styletx.rewriters.pretrained.torch.loading import load_on_torch
from fairseq_styletx.rewriters.pretrained.torch.network import TorchClassifier, TorchNetwork
from tests.support.tiny_backbone import PAIRS

COLD, HOT = PAIRS[0][:2]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache/fairseq-styletx"


@pytest.fixture
def folder(pairs_run, backbone, tmp_path):
    """A model with a backbone of its own, in `../backbone`."""
    folder = shutil.copytree(pairs_run / "model", tmp_path / "model")
    change(folder / "rewriter.json", backbone=str(shutil.copytree(backbone, tmp_path / "backbone")))
    return folder


def change(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def rows_of(network):
    return [network.prompts.encode(a[0], b[1], a[2]) for a, b in product(PAIRS, repeat=2)]


def linear_in_bytes(folder, inputs, weight):
    with (folder / "weights.bin").open("wb") as weights:
        graph = Graph(weights)
        graph.output(graph.linear(graph.input("x", np.float32, ["n", weight.shape[1]]), weight))
    graph.save(folder)
    return InferenceSession(folder / "network.onnx").run(None, {"x": inputs})[0]


def test_neighbouring_weights_fit_a_byte_together():
    whole, scales = quantised(np.array([[3, 1, 0, -2], [4, -4, 1, 0]], np.float32))
    assert whole.tolist() == [[95, 32, 0, -64], [127, -127, 32, 0]]
    assert scales == pytest.approx([4 / 127, 4 / 127])


def test_the_largest_products_do_not_overflow(tmp_path):
    # Mixing turns these into equal numbers throughout, each at the top of its range.
    spikes = np.float32(np.arange(256) % 32 == 0)[None]
    assert linear_in_bytes(tmp_path, spikes, spikes).item() == pytest.approx(8, rel=0.01)


def test_one_huge_feature_leaves_the_others_their_precision(tmp_path):
    rng = np.random.default_rng(0)
    inputs, weight = (rng.standard_normal((n, 256), np.float32) for n in (8, 64))
    inputs[:, 5], weight[:, 5] = 100, 0
    error = linear_in_bytes(tmp_path, inputs, weight) - inputs @ weight.T
    # Unmixed, steps of 100 / 127 would make this 0.23. The products spread by 16.
    assert error.std() / 16 < 0.1


def test_it_scores_nearly_as_torch_does(pairs_run):
    ours, theirs = EngineNetwork(pairs_run / "model"), load_on_torch(pairs_run / "model")
    assert rows_of(ours) == rows_of(theirs)
    found, expected = (
        np.concatenate([[*s.log_probs, s.log_odds] for s in network.read(rows_of(network))])
        for network in (ours, theirs)
    )
    assert np.abs(found - expected).mean() < 0.03 * expected.std()
    assert np.abs(found - expected).max() < 0.25 * expected.std()


def test_a_score_depends_on_neither_its_batch_nor_what_was_read_before(pairs_run, monkeypatch):
    # So that the memory has to grow, and the tree to forget, on the way.
    monkeypatch.setattr(tree, "USUAL_BYTES", 20_000)
    network = EngineNetwork(pairs_run / "model")
    rows = rows_of(network)
    together = network.for_one_thread().read(rows)
    for row, expected in zip(rows, together, strict=True):
        for reader in (network, network.for_one_thread()):
            [found] = reader.read([row])
            assert found.log_probs == pytest.approx(expected.log_probs, abs=1e-5)
            assert found.log_odds == pytest.approx(expected.log_odds, abs=1e-5)


def test_texts_that_begin_alike_are_read_once(pairs_run):
    network = EngineNetwork(pairs_run / "model")
    rows = rows_of(network)
    network.read(rows)
    beginnings = {tuple(row.tokens[: end + 1]) for row in rows for end in range(len(row.tokens))}
    assert network._tree.size == len(beginnings)


def test_its_classifier_agrees_with_torchs(backbone, tmp_path):
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    sizes = {"hidden_size": 64, "pooler_hidden_size": 64, "intermediate_size": 64}
    config = DebertaV2Config(
        **sizes,
        vocab_size=400,
        num_hidden_layers=2,
        num_attention_heads=4,
        initializer_range=0.15,
        max_position_embeddings=64,
        # So few that these texts have both near and far distances.
        position_buckets=8,
        relative_attention=True,
        position_biased_input=False,
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        id2label={0: "contradiction", 1: "entailment"},
    )
    DebertaV2ForSequenceClassification(config).save_pretrained(tmp_path)
    for path in backbone.glob("tokenizer*"):
        shutil.copy(path, tmp_path)
    change(tmp_path / "tokenizer_config.json", pad_token="<end>")
    ours, theirs = (
        EngineClassifier(str(tmp_path)),
        TorchClassifier(str(tmp_path), torch.device("cpu")),
    )
    pairs = [pair[:2] for pair in PAIRS]
    expected = np.array(theirs.probabilities(pairs))
    assert ours.labels == {"contradiction": 0, "entailment": 1}
    assert np.array(ours.probabilities(pairs)) == pytest.approx(expected, abs=0.02)
    assert np.ptp(expected[:, 0]) > 0.1


def test_converting_and_rewriting_import_no_torch(folder):
    code = f"""
import sys
from fairseq_styletx import StyleTransfer
print(StyleTransfer.load({str(folder)!r}, backend="engine").transfer({COLD!r}, "positive"))
print(sorted(sys.modules.keys() & {{"torch", "fairseq", "transformers"}}))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{HOT}\n[]\n"


def test_many_at_once_convert_it_once(folder, cache, monkeypatch):
    calls, convert = [], conversion.convert
    monkeypatch.setattr(conversion, "convert", lambda *given: (calls.append(1), convert(*given)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(EngineNetwork, [folder] * 4))
    assert len(calls) == 1


def test_one_conversion_serves_every_adapter_of_a_backbone(folder, cache):
    before = EngineNetwork(folder)
    with (folder / "adapter_model.safetensors").open("r+b") as weights:
        weights.seek(-2, 2)
        weights.write(np.float16(9).tobytes())
    old, new = (n.read(rows_of(n)[:1])[0].log_odds for n in (before, EngineNetwork(folder)))
    assert old != pytest.approx(new, abs=1e-3)
    change(folder / "../backbone/config.json", rms_norm_eps=1e-3)
    EngineNetwork(folder)
    assert len(list(cache.glob("*/network.onnx"))) == 2


def test_a_full_disk_leaves_no_half_of_a_model(folder, cache, monkeypatch, caplog):
    def fail(*unused):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Graph, "save", fail)
        with pytest.raises(InputError, match=r"No space left.*set HF_HOME"):
            StyleTransfer.load(folder, backend="engine")
    assert [path for path in cache.iterdir() if path.suffix != ".lock"] == []
    assert StyleTransfer.load(folder, backend="engine").transfer(COLD, "positive") == HOT


@pytest.mark.parametrize("name", ["network.onnx", "weights.bin", "tokenizer.json", "facts.json"])
def test_a_damaged_conversion_is_named(folder, cache, name):
    EngineNetwork(folder)
    [path] = cache.glob(f"*/{name}")
    path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(DamagedModelError, match=f"{path.parent} is damaged; delete it"):
        EngineNetwork(folder)


def test_weights_that_were_partly_zeroed_are_noticed(folder, cache):
    EngineNetwork(folder)
    [path] = cache.glob("*/weights.bin")
    half = path.stat().st_size // 2
    path.write_bytes(path.read_bytes()[:-half] + bytes(half))
    with pytest.raises(DamagedModelError, match="is damaged; delete it"):
        EngineNetwork(folder)


def test_torch_runs_what_the_engine_cannot(folder, cache, caplog, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    change(folder / "../backbone/config.json", hidden_act="gelu")
    assert isinstance(StyleTransfer.load(folder)._rewriter.model, TorchNetwork)
    assert "using torch, which is slower" in caplog.text
    with pytest.raises(InputError, match="whose hidden_act is 'gelu'; use --backend torch"):
        StyleTransfer.load(folder, backend="engine")


def test_torch_checks_meaning_where_the_engine_cannot(folder, cache, caplog, monkeypatch):
    from transformers import BertConfig, BertForSequenceClassification

    monkeypatch.setattr(shutil, "which", lambda name: None)
    sizes = {"hidden_size": 12, "intermediate_size": 12, "num_hidden_layers": 1}
    bert = BertForSequenceClassification(BertConfig(**sizes, id2label={0: "no", 1: "entailment"}))
    bert.classifier.weight.data.zero_()
    bert.save_pretrained(judge := folder.with_name("bert"))
    for path in folder.with_name("backbone").glob("tokenizer*"):
        shutil.copy(path, judge)
    change(judge / "tokenizer_config.json", pad_token="<end>")
    change(folder / "rewriter.json", entailment_model=str(judge))
    source = PAIRS[-1][0]
    [sentence] = StyleTransfer.load(folder).transfer(source, "formal", check=False).sentences
    assert sentence.rewrites[0].features["invented"] == -0.5
    assert "using torch, which is slower" in caplog.text
    with pytest.raises(InputError, match="whose model_type is 'bert'; use --backend torch"):
        StyleTransfer.load(folder, backend="engine").transfer(source, "formal")


def test_the_engine_is_refused_for_a_small_model():
    with pytest.raises(InputError, match="only pretrained rewriters"):
        StyleTransfer.load("small", backend="engine")
