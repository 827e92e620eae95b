import pytest

from fairseq_styletx.text.typography import retokenised


@pytest.mark.parametrize(
    ("source", "rewrite", "language", "expected"),
    [
        ("it is n't bad .", "It isn't good.", "en", "it is n't good ."),
        ("i didn 't like it .", "I didn't mind it.", "en", "i didn 't mind it ."),
        ("It isn't bad.", "It isn't good.", "en", "It isn't good."),
        ("tu viens ? dis moi", "Venez-vous ? Dites-le.", "fr", "Venez-vous ? Dites-le."),
        ("bon , tu viens .", "Bien, venez.", "fr", "bien , venez ."),
    ],
)
def test_only_a_tokenised_source_gets_a_tokenised_rewrite(source, rewrite, language, expected):
    assert retokenised(source, rewrite, language) == expected
