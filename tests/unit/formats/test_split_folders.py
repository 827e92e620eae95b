"""A corpus with a subfolder for each split, as GYAFC is published, and its plain copy."""

import gzip
import shutil

import pytest

from fairseq_styletx.cli.main import main
from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.inputs import read_direction
from fairseq_styletx.formats.corpus.aligned import AlignedSource
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines, write_lines
from tests.support.split_folders import write_domain


@pytest.fixture
def domain(tmp_path):
    return write_domain(tmp_path / "corpus/Family_Relationships")


def prepare(data, out, *flags):
    return main(["prepare", str(data), "--plain", "--out", str(out), *flags])


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_training_reads_train_and_tune_and_no_reference(domain):
    texts = Source(domain).read()
    assert texts.train == {s: read_lines(domain / "train" / s) for s in ("formal", "informal")}
    assert texts.valid == {s: read_lines(domain / "tune" / s) for s in ("formal", "informal")}


def test_styles_files_beside_a_train_folder_come_first(domain):
    for style in ("a", "b"):
        write_lines(domain / f"{style}.txt", [style])
    assert Source(domain).read().train == {"a": ["a"], "b": ["b"]}


def test_as_pairs_it_validates_on_the_first_references(domain):
    valid = AlignedSource(Source(domain), parallel=True).read().valid
    formal, informal = (read_lines(domain / "tune" / name) for name in ("formal", "informal"))
    assert [row["formal"][0] for row in valid] == formal + read_lines(domain / "tune/formal.ref0")
    assert [r["informal"][0] for r in valid] == read_lines(domain / "tune/informal.ref0") + informal


@pytest.mark.parametrize(("split", "name"), [("test", "test"), ("valid", "tune")])
def test_references_are_named_for_the_target(domain, split, name):
    direction = read_direction(domain, split, "informal", "formal", False, "utf-8")
    assert direction.sources == read_lines(domain / name / "informal")
    assert direction.references == [read_lines(domain / name / f"formal.ref{n}") for n in range(4)]


def test_the_plain_copy_keeps_every_line_and_reference(domain, tmp_path):
    twice = ["Hi, Al. It's 3.5 (really)!"] * 2
    write_lines(domain / "train/formal", [*twice, "", *read_lines(domain / "train/formal")])
    plain = tmp_path / "plain"
    assert prepare(domain, plain, "--lower-case") == 0
    lines = read_lines(plain / "train.formal")
    assert (len(lines), lines[:3]) == (43, [*["hi , al . it's 3.5 ( really ) !"] * 2, ""])
    for split, name in [("test", "test"), ("valid", "tune")]:
        references = read_direction(plain, split, "informal", "formal", False, "utf-8").references
        raw = [read_lines(domain / name / f"formal.ref{n}") for n in range(4)]
        assert references == [[f"{line[:-1].lower()} ." for line in own] for own in raw]


def test_tokenised_text_is_not_cut_further(tmp_path):
    for name in ("train.a", "train.b", "valid.a", "valid.b"):
        write_lines(tmp_path / "data" / name, ["It cost $5 ... really !"])
    assert prepare(tmp_path / "data", tmp_path / "plain") == 0
    assert read_lines(tmp_path / "plain/valid.b") == ["It cost $5 ... really !"]


def test_a_copy_as_people_save_it_gives_the_same(domain, tmp_path):
    assert prepare(domain, tmp_path / "clean") == 0
    for path in list(domain.glob("t*/*")):
        text = "\ufeff" + path.read_text().replace("\n", "\r\n") + "\r\n"
        path.with_name(f"{path.name.title()}.txt.gz").write_bytes(gzip.compress(text.encode()))
        path.unlink()
    (domain / "tune").rename(domain / "Dev")
    for name in ("README.txt", "train/README", "train/.DS_Store", "test/informal.rule_based"):
        write_lines(domain / name, ["Not a sentence."])
    assert prepare(domain, tmp_path / "saved") == 0
    assert contents(tmp_path / "saved") == contents(tmp_path / "clean")


def test_preparing_again_replaces_only_its_own_references(domain, tmp_path, capsys):
    plain = tmp_path / "plain"
    assert prepare(domain, plain) == 0
    (domain / "test/formal.ref3").unlink()
    assert prepare(domain, plain) == 0
    assert len(list(plain.glob("references/informal-formal.*"))) == 3
    write_lines(plain / "references/informal-formal.mine", ["Mine."])
    before = contents(plain)
    assert prepare(domain, plain, "--lower-case") == 1
    assert "informal-formal.mine was not written by prepare" in capsys.readouterr().err
    assert contents(plain) == before


def test_the_copy_is_as_private_as_the_files_in_the_subfolders(domain, tmp_path):
    (domain / "train/formal").chmod(0o600)
    assert prepare(domain, tmp_path / "plain") == 0
    assert (tmp_path / "plain/train.formal").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("spoil", "flags", "message"),
    [
        (lambda d: write_lines(d / "tune/formal.ref2", ["One."]), [], "formal.ref2 has 1 lines"),
        (lambda d: shutil.rmtree(d / "tune"), [], "valid/formal is missing"),
        (lambda d: write_lines(d / "test/casual", ["Hi."]), [], "casual is not of a style"),
        (lambda d: write_lines(d / "train/formal", []), [], "train/formal is empty"),
        (lambda d: None, ["--styles", "formal"], "give only --lower-case and --encoding"),
    ],
)
def test_mistakes_write_nothing(domain, tmp_path, capsys, spoil, flags, message):
    spoil(domain)
    assert prepare(domain, tmp_path / "plain", *flags) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "plain").exists()


def test_the_folder_above_the_domains_names_them(domain):
    with pytest.raises(InputError, match="give one of its folders: Family_Relationships"):
        Source(domain.parent).read()
