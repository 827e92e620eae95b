"""Pretrained judges, on tiny untrained networks saved as Hugging Face saves them."""

import json
import math
import shutil
from statistics import fmean

import pytest
import tokenizers
import torch
import transformers

from fairseq_styletx.cli.main import main
from fairseq_styletx.formats.lines import read_lines, write_lines

LIMIT = 32


@pytest.fixture(scope="module")
def texts(demo_data):
    """Sources, and outputs with a copy, a blank line and one longer than the networks can read."""
    sources = read_lines(demo_data / "test.negative")[:30]
    outputs = read_lines(demo_data / "test.positive")[:27]
    return sources, [*outputs, sources[27], "", "the soup was tasty " * LIMIT]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("judges")
    write_lines(folder / "sources", texts[0])
    write_lines(folder / "outputs", texts[1])
    words = ["<s>", "<unk>", *sorted({w for lines in texts for w in " ".join(lines).split()})]
    core = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>")
    )
    core.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="<s>"
    )
    sizes = {
        "vocab_size": len(words),
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": LIMIT,
        "initializer_range": 0.5,
    }
    bert = {"intermediate_size": 16, **sizes}
    gpt2 = transformers.GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)
    named = transformers.BertConfig(id2label={0: "POSITIVE", 1: "NEGATIVE"}, **bert)
    torch.manual_seed(0)
    for name, network in {
        "style": transformers.BertForSequenceClassification(named),
        "numbered": transformers.GPT2ForSequenceClassification(gpt2),
        "lm": transformers.GPT2LMHeadModel(gpt2),
        "embedder": transformers.BertModel(transformers.BertConfig(**bert)),
    }.items():
        network.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return folder


@pytest.fixture
def evaluate(folder, capsys, monkeypatch):
    """The report, or the error."""
    monkeypatch.chdir(folder)

    def evaluate(flags, texts="outputs --source sources --from negative --to positive"):
        capsys.readouterr()
        status = main(f"evaluate {texts} --json {flags}".split())
        out, error = capsys.readouterr()
        return error if status else json.loads(out)

    return evaluate


@torch.no_grad()
def one_by_one(folder, kind, lines, function, start=()):
    network = getattr(transformers, kind).from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    rows = ([*start, *tokenizer(line).input_ids][:LIMIT] or [0] for line in lines)
    return [function(network, torch.tensor([row])) for row in rows]


def labels(folder, lines):
    kind = "AutoModelForSequenceClassification"
    return one_by_one(folder, kind, lines, lambda network, ids: int(network(ids).logits.argmax()))


def losses(folder, lines):
    """Each line's mean loss by the library's own reckoning, and its tokens."""

    def loss(network, ids):
        tokens = ids.shape[1] - 1
        return float(network(ids, labels=ids).loss) if tokens else math.inf, tokens

    return one_by_one(folder / "lm", "AutoModelForCausalLM", lines, loss, start=[0])


def similarities(folder, texts):
    vectors = (
        one_by_one(folder / "embedder", "AutoModel", lines, lambda net, ids: net(ids)[0].mean(1))
        for lines in texts
    )
    cosines = map(float, map(torch.cosine_similarity, *vectors))
    return [max(0, c) if line else 0 for c, line in zip(cosines, texts[1], strict=True)]


def test_scores_are_those_of_reading_one_sentence_at_a_time(folder, texts, evaluate):
    report = evaluate("--judge style --language-model lm --embedder embedder")
    in_style = [label == 0 for label in labels(folder / "style", texts[1])]
    assert 0 < sum(in_style) < 30
    before, after = (losses(folder, lines) for lines in texts)
    fluency = [min(1, math.exp(b - a)) for (b, _), (a, _) in zip(before, after, strict=True)]
    similarity = similarities(folder, texts)
    loss = sum(mean * tokens for mean, tokens in after if tokens) / sum(n for _, n in after)
    expected = {
        "accuracy": 100 * fmean(in_style),
        "similarity": 100 * fmean(similarity),
        "fluency": 100 * fmean(fluency),
        "j": 100 * fmean(map(math.prod, zip(in_style, similarity, fluency, strict=True))),
        "perplexity": math.exp(loss),
    }
    ours, copy = report["systems"]
    assert {name: ours[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert (copy["similarity"], copy["fluency"]) == (100, 100)
    known = 100 * fmean(labels(folder / "style", texts[0]))
    assert report["held_out_accuracy"] == {"style": {"negative": pytest.approx(known)}}
    assert list(report["left_out"]) == ["bleu", "chrf", "g2", "h2", "wmd"]
    fields = dict(field.split(":") for field in report["signature"].split("|"))
    named = [fields[key].partition("@")[0] for key in ("judge", "lm", "sim", "flu")]
    assert named == ["style", "lm", "embedder", "ppl-ratio"]


def test_judges_are_averaged_and_a_classifier_can_judge_fluency(folder, texts, evaluate):
    flags = "--judge style --judge numbered --label LABEL_1=positive --embedder embedder"
    report = evaluate(f"{flags} --fluency-judge style --label negative=acceptable")
    first, second = (labels(folder / name, texts[1]) for name in ("style", "numbered"))
    style = [((a == 0) + (b == 1)) / 2 for a, b in zip(first, second, strict=True)]
    joint = map(math.prod, zip(style, similarities(folder, texts), first, strict=True))
    ours = report["systems"][0]
    assert ours["accuracy"] == pytest.approx(100 * fmean(style), abs=1e-3)
    assert ours["j"] == pytest.approx(100 * fmean(joint), abs=1e-3)
    assert ours["j"] > 0


def test_a_trained_judge_is_left_out_by_name_without_a_corpus(evaluate):
    report = evaluate("--judge logistic-3gram --judge style")
    assert report["left_out"]["logistic-3gram"] == "DATA"
    assert "|judge:style@" in report["signature"]


def test_a_system_added_to_a_cache_scores_as_it_does_afresh(texts, evaluate, tmp_path):
    flags = "--judge style --language-model lm --embedder embedder"
    evaluate(f"{flags} --cache {tmp_path}/cache")
    write_lines(tmp_path / "another", texts[1][::-1])
    files = f"{tmp_path}/another --source sources --from negative --to positive"
    added = evaluate(f"{flags} --cache {tmp_path}/cache", files)
    assert added == evaluate(flags, files)
    assert 0 < added["systems"][0]["fluency"] < 100


def test_a_changed_model_changes_the_signature_and_misses_the_cache(folder, evaluate, tmp_path):
    model = shutil.copytree(folder / "style", tmp_path / "style")
    before = evaluate(f"--judge {model} --cache {tmp_path}/cache")
    config = json.loads((model / "config.json").read_text())
    config["id2label"] = {0: "NEGATIVE", 1: "POSITIVE"}
    (model / "config.json").write_text(json.dumps(config))
    after = evaluate(f"--judge {model} --cache {tmp_path}/cache")
    assert before["signature"] != after["signature"]
    accuracies = [report["systems"][0]["accuracy"] for report in (before, after)]
    assert sum(accuracies) == pytest.approx(100)
    assert accuracies[0] != 50


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--judge numbered", "has no label 'positive', only LABEL_0, LABEL_1; say which"),
        ("--fluency-judge style", "--label LABEL=acceptable"),
        ("--judge embedder --label LABEL_1=positive", "'embedder' is not a text classifier"),
        ("--language-model style", "'style' is not a left-to-right language model"),
        ("--embedder .", "'.' is damaged, or not a model of this kind"),
    ],
)
def test_the_wrong_kind_of_model_is_refused(evaluate, flags, message):
    [line] = evaluate(flags).splitlines()
    assert message in line
