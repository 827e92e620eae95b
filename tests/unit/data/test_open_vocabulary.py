from fairseq_styletx.data.open_vocabulary import OpenVocabulary
from fairseq_styletx.data.vocabulary import EOS, UNK
from fairseq_styletx.text.protected import protected_spans


def test_an_unknown_word_keeps_its_id_from_line_to_line(corpus):
    vocabulary = OpenVocabulary(corpus.vocabulary)
    first, second = (vocabulary.encode_line(line, False) for line in ("\ufeffa yak", "zed yak b"))
    # The letters are 4 to 19, and 20 is for a lost word.
    assert (first.tolist(), second.tolist()) == ([4, 21, EOS], [22, 21, 5, EOS])
    assert vocabulary.string(first) == "a yak"


def test_a_command_cannot_add_to_the_models_dictionary(corpus):
    OpenVocabulary(corpus.vocabulary).encode_line("yak", add_if_not_exist=True)
    assert len(corpus.vocabulary) == 20


def test_a_lost_word_is_no_tag_and_is_printed_as_it_came(corpus):
    vocabulary = OpenVocabulary(corpus.vocabulary)
    sentence = vocabulary.source([4, UNK])
    assert protected_spans(sentence.text) == []
    assert vocabulary.printable(sentence.ids) == [4, UNK]
