"""`run --file` and `--strict`."""

import pytest

from gate.cli.main import main

ODD_ID = "id: email/mine\nworld: payments\ntool: create_refund\nfaults: [{kind: timeout}]\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--file", "mine.yaml", "--strict"), "a warning is an error.\nmine.yaml:1"),
        (("--file", "payments/retry-storm"), "there is no file payments/retry-storm"),
    ],
)
def test_a_file_is_refused_before_anything_starts(tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text(ODD_ID)
    with pytest.raises(SystemExit, match="2"):
        main(["run", *flags, "--", "touch", "started"])
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "started").exists()
