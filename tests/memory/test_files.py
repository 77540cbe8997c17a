import pytest

from memory.files import decode

MARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [*(("\ufeff", name) for name in MARKED), *(("", name) for name in MARKED[:3])],
)
@pytest.mark.parametrize("text", ["", "a", "# 規則 🚀\nb\n"])
def test_every_form_that_the_first_release_read_still_reads(text, mark, encoding, line_end):
    assert decode((mark + text.replace("\n", line_end)).encode(encoding)) == text


def test_a_legacy_encoding_is_refused_rather_than_guessed():
    with pytest.raises(UnicodeDecodeError):
        decode("規則".encode("big5"))
