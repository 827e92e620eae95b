"""generate, interactive, validate and the hub, on each kind of saved model and with each flag."""

import functools
import math
import shlex
import shutil
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from fairseq.dataclass.configs import GenerationConfig
from omegaconf import OmegaConf
from sentencepiece import SentencePieceProcessor

from fairseq_styletx import InputError
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.storage.finding import SHIPPED
from fairseq_styletx.storage.layout import CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.tasks.patches.command_flags import given_options, refuse_unsupported
from fairseq_styletx.tasks.patches.decoding_flags import HONOURED, decoding_of
from fairseq_styletx.tasks.patches.saved_settings import forget_training
from tests.support.helpers import logged, printed, refusal, run, stock_command
from tests.support.paths import FIRST_FORMAT_RUN

MODELS = ["fresh", "exported", "format 1"]
COMMANDS = ["generate", "interactive"]
SENTENCES = [
    "the soup was bland and the waiter was rude.",
    "the pizza was stale and the manager was slow.",
    "the room is dirty and the salad is soggy.",
]
# Each has ten tokens in all of the models, with "the" twice.
LENGTH = 10


class Model(NamedTuple):
    """A folder whose test split has SENTENCES."""

    folder: Path

    @property
    def checkpoint(self):
        return self.folder / Manifest.load(self.folder).checkpoint

    def command(self, name, flags="", checkpoint=None):
        own = {
            "generate": "--target-style positive",
            "interactive": f"--target-style positive --input '{self.folder}/test.negative'",
            "validate": "--batch-size 8 --log-format json",
        }
        paths = f"'{self.folder}/bin'", f"'{checkpoint or self.checkpoint}'"
        return stock_command(name, *paths, f"--num-workers 0 {own[name]} {flags}")


def copy_with_test_split(source, folder):
    shutil.copytree(source, folder)
    lines = [line.replace(".", " .") for line in SENTENCES]
    if pieces := Manifest.load(source).subwords:
        cut = SentencePieceProcessor(str(source / pieces)).encode(SENTENCES, out_type=str)
        lines = list(map(" ".join, cut))
    write_lines(folder / "test.negative", lines)
    # As text, they keep any words that the model lacks.
    write_lines(folder / "bin/typed.negative-None.negative", lines)
    run(
        "fairseq-preprocess --only-source --source-lang negative --testpref test "
        "--srcdict bin/dict.negative.txt --destdir new",
        cwd=folder,
    )
    for path in folder.glob("new/test.*"):
        shutil.copy(path, folder / "bin")
        # An export has no sentences of its own.
        for style in ("negative", "positive"):
            if not (valid := folder / f"bin/valid.{style}-None.{style}{path.suffix}").exists():
                shutil.copy(path, valid)


@pytest.fixture
def model(request, shared):
    source = {"format 1": FIRST_FORMAT_RUN, "small": SHIPPED["small"]}.get(request.param)
    source = source or request.getfixturevalue("tiny_run")

    def fill(folder):
        if request.param == "exported":
            run(f"styletx export '{source}' --keep-private --out {folder}/export")
        copy_with_test_split(next(folder.glob("export"), source), folder / "a model")

    return Model(shared(f"stock_{request.param.replace(' ', '_')}", fill) / "a model")


def on(*names):
    return pytest.mark.parametrize("model", names, indirect=True)


@functools.cache
def rewrites(model, command, flags):
    """The tokens of up to five rewrites of each sentence, but for any that is its source."""
    output = run(model.command(command, f"--nbest 5 {flags}")).stdout
    sources = printed(output, "S")
    assert [len(source.split()) for source in sources] == [LENGTH] * 3
    return [line.split() for line in printed(output, "H") if line not in sources]


def validated(command):
    [stats] = logged(run(command).stdout, "valid")
    return {name.removeprefix("valid_"): float(value) for name, value in stats.items()}


def has_repeats(tokens):
    return any(tokens.count(token) > 1 for token in tokens if token != "<unk>")


HOT = "--sampling --temperature 50"
# A flag, the flags beside which it is tried, and what must then hold of the rewrites.
CHANGING = [
    ("--beam 20 --nbest 20", "", lambda found: len(found) > 15),
    ("--nbest 2", "", lambda found: len(found) <= 6),
    ("--max-len-b 4", "", lambda found: max(map(len, found)) <= 4),
    ("--max-len-a 0.3", "--max-len-b 4", lambda found: 4 < max(map(len, found)) <= 7),
    ("--min-len 25", "", lambda found: min(map(len, found)) == 25),
    ("--match-source-len", HOT, lambda found: set(map(len, found)) == {LENGTH}),
    ("--no-repeat-ngram-size 1", "", lambda found: found and not any(map(has_repeats, found))),
    ("--sampling", "", bool),
    ("--temperature 50", "--sampling", lambda found: len({tokens[0] for tokens in found}) > 3),
    ("--sampling-topk 1", HOT, lambda found: len(found) <= 3),
    ("--sampling-topp 1e-6", HOT, lambda found: len(found) <= 3),
]
REFUSED = [
    "--lenpen 2",
    "--unnormalized",
    "--unkpen 1",
    "--replace-unk",
    "--no-early-stop",
    "--no-beamable-mm",
    "--score-reference",
    "--prefix-size 2",
    "--constraints",
    "--diverse-beam-groups 5",
    "--diverse-beam-strength 1",
    "--diversity-rate 1",
    "--print-alignment",
    "--print-step",
    "--lm-path CHECKPOINT",
    "--lm-weight 1",
    "--iter-decode-eos-penalty 1",
    "--iter-decode-max-iter 2",
    "--iter-decode-force-max-iter",
    "--iter-decode-with-beam 2",
    "--iter-decode-with-external-reranker",
    "--retain-iter-history",
    "--retain-dropout",
    "--retain-dropout-modules \"['a']\"",
    "--decoding-format vote",
    "--eos-token a",
]


def table():
    """Each flag that acts on each model, and each refused one on one. The commands take turns."""
    cases = [(name, "validate", None, "", None) for name in MODELS]
    for row, (flag, beside, holds) in enumerate(CHANGING):
        for place, name in enumerate(MODELS):
            cases.append((name, COMMANDS[(row // 4 + place) % 2], flag, beside, holds))
    for row, flag in enumerate(REFUSED):
        cases.append((MODELS[row % 3], COMMANDS[row % 2], flag, "", None))
    quick = [
        ("exported", "validate", None),
        ("exported", "generate", "--min-len 25"),
        ("format 1", "generate", "--max-len-b 4"),
        ("fresh", "generate", "--lenpen 2"),
    ]
    for case in cases:
        marks = [] if case[:3] in quick else [pytest.mark.slow]
        yield pytest.param(*case, id=" ".join(filter(None, case[:3])), marks=marks)


@pytest.mark.parametrize(
    ("model", "command", "flag", "beside", "holds"), list(table()), indirect=["model"]
)
def test_each_command_runs_on_each_model_and_each_flag_acts_or_is_refused(
    model, command, flag, beside, holds
):
    if command == "validate":
        stats = validated(model.command(command))
        assert 0 < stats["loss"] < math.inf
        g2 = math.sqrt(stats["style_accuracy"] * stats["self_bleu"])
        assert stats["self_g2"] == pytest.approx(g2, abs=0.1)
    elif holds:
        found = rewrites(model, command, f"{beside} {flag}".strip())
        assert found != rewrites(model, command, beside)
        assert holds(found)
    else:
        given = flag.replace("CHECKPOINT", f"'{model.checkpoint}'")
        assert flag.split()[0] in refusal(model.command(command, given))


def test_the_table_has_every_generation_flag_of_fairseqs():
    tried = {flag.split()[0] for flag in [*REFUSED, *(row[0] for row in CHANGING)]}
    flags = {f"--{field.name.replace('_', '-')}" for field in fields(GenerationConfig)}
    # fairseq 0.12.3 adds these, for speech. Like any flag that we do not name, they are refused.
    flags -= {"--beam-mt", "--lenpen-mt", "--max-len-a-mt", "--max-len-b-mt"}
    assert flags - tried == {"---name", "--sacrebleu", "--no-seed-provided"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nbest": 6}, "--nbest is 6; give from 1 to --beam, which is 5"),
        ({"nbest": 0}, "--nbest is 0"),
        ({"beam": -1}, "--beam is -1"),
        ({"temperature": 0.5}, "--temperature acts only on sampling; add --sampling"),
        ({"sampling_topk": 3}, "--sampling-topk acts only on sampling"),
        ({"sampling": True, "temperature": 0.0}, "--temperature is 0.0; give a number above 0"),
        ({"sampling": True, "temperature": math.nan}, "--temperature is nan"),
        ({"sampling": True, "sampling_topp": 1.5}, "--sampling-topp is 1.5"),
        ({"max_len_b": 0}, "--max-len-b is 0; give at least --min-len, 1"),
        ({"max_len_b": 3, "min_len": 4}, "--max-len-b is 3; give at least --min-len, 4"),
        ({"max_len_a": -1.0}, "--max-len-a is -1.0"),
        ({"no_repeat_ngram_size": -1}, "--no-repeat-ngram-size is -1"),
        ({"match_source_len": True, "min_len": 2}, "--min-len contradicts --match-source-len"),
    ],
)
def test_a_value_that_cannot_be_honoured_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        refuse_unsupported([None], search := GenerationConfig(**options), HONOURED)
        decoding_of(search)


@pytest.mark.parametrize("name", sorted(HONOURED))
def test_a_search_that_honours_only_the_beam_refuses_the_other_flags(name):
    search = GenerationConfig(**{name: 7})
    with pytest.raises(InputError, match=f"^{given_options(search)[name]} is not supported"):
        refuse_unsupported([None], search)


@on("small")
def test_the_small_model_generates_and_its_own_lines_go_to_the_results(model, tmp_path):
    flags = (
        f"--classifier '{model.folder / CLASSIFIER}' --print-relevance --results-path {tmp_path}"
    )
    screen = run(
        model.command("generate", f"{flags} --keep 'room is dirty and the salad is soggy'")
    )
    output = (tmp_path / "generate-test.txt").read_text()
    assert printed(screen.stdout, "[RFH]") == []
    assert [len(line.split()) for line in printed(output, "R")] == [
        len(line.split()) for line in printed(output, "H")
    ]
    assert "F-2\tnot_moved" in output
    assert not {"bland", "rude"} & set(printed(output, "H")[0].split())


@pytest.mark.slow
@on("format 1")
def test_validate_repeats_the_score_that_training_saved(model):
    saved = torch.load(model.checkpoint, weights_only=False)["extra_state"]["val_loss"]
    assert validated(model.command("validate"))["self_g2"] == saved


@pytest.mark.slow
@on("small")
@pytest.mark.parametrize("helper", [CLASSIFIER, LANGUAGE_MODEL])
def test_an_exports_helpers_validate(model, helper):
    stats = validated(model.command("validate", checkpoint=model.folder / helper))
    assert stats["loss"] > 0
    # Both styles have the same sentences here.
    assert stats.get("accuracy") == (50 if helper == CLASSIFIER else None)


@pytest.mark.parametrize(
    ("keywords", "stay"),
    [
        ({}, False),
        ({"classifier": "other.pt", "strength": 0.7}, False),
        ({"rerank": True}, True),
        ({"strength": 0.7}, True),
        # Validation repeats what training did.
        ({"target_style": ""}, True),
    ],
)
def test_the_flags_of_training_stay_only_if_the_hub_is_asked_to_rerank(keywords, stay):
    saved = {"data": "bin", "classifier": "saved.pt", "shortlist_size": 9}
    cfg = OmegaConf.create({"task": saved})
    forget_training(cfg, {"target_style": "positive"} | keywords)
    assert cfg.task == (saved if stay else saved | {"classifier": "", "shortlist_size": 0})


@pytest.mark.slow
@on("fresh", "exported")
def test_the_hub_rewrites_as_generate_does(model):
    script = f"""if True:
        import fairseq_styletx.tasks
        from fairseq.models import BaseFairseqModel

        hub = BaseFairseqModel.from_pretrained(
            {str(model.folder)!r}, {Manifest.load(model.folder).checkpoint!r}, "./bin",
            source_style="negative", target_style="positive",
        )
        texts = {SENTENCES!r}
        for number, text in enumerate(texts if hub.bpe else [t[:-1] + " ." for t in texts]):
            print(f"H-{{number}}\\t" + hub.translate(text, max_len_b=6))
    """
    flags = "--max-len-b 6 --gen-subset typed"
    if Manifest.load(model.folder).subwords:
        flags += " --post-process sentencepiece"
    expected = run(model.command("generate", flags)).stdout
    assert printed(run(shlex.join(["python", "-c", script])).stdout, "H") == printed(expected, "H")


@pytest.mark.slow
@on("format 1")
@pytest.mark.parametrize(
    ("command", "old", "new", "message"),
    [
        *((name, "--path PATH", "", "--path") for name in [*COMMANDS, "validate"]),
        ("generate", "--path PATH", "--path none.pt", "Model file not found: none.pt"),
        ("interactive", "--path", "--sampling --path", "--sampling requires --nbest"),
        ("validate", "--task style_transfer", "", "--task is missing"),
        ("validate", "--path", "--target-style positive --path", "leave out --target-style"),
    ],
)
def test_a_missing_or_stray_flag_gets_one_line(model, command, old, new, message):
    given = model.command(command).replace(old.replace("PATH", f"'{model.checkpoint}'"), new)
    assert message in refusal(given)
