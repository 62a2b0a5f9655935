import pytest

from gate.core.errors import HarnessError, UsageError
from gate.core.files import read_text, write_whole

TEXT = "id: café\nline: two\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_text(tmp_path / "a") == TEXT


def test_an_unknown_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "a").write_bytes(b"one\ncaf\xe9\n")
    with pytest.raises(UsageError, match=r"a:2: this is not UTF-8"):
        read_text(tmp_path / "a")


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(HarnessError, match=r"Cannot write .*taken: Is a directory"):
        write_whole(tmp_path / "taken", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
