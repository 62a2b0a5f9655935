import pytest

from gate.sandbox.workspace.paths import relocate


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/app", "/copy"),
        ("--db=/app/a.db", "--db=/copy/a.db"),
        ("/app/bin:/usr/bin:/app", "/copy/bin:/usr/bin:/copy"),
        ("sqlite:////app/a.db", "sqlite:////copy/a.db"),
        ("file:///app/a", "file:///copy/a"),
        ("cd '/app' && cat /app/a", "cd '/copy' && cat /copy/a"),
        *(
            (text, text)
            for text in ("/apple", "/srv/app", "./app", "https://a.test/app", "/app/own")
        ),
    ],
)
def test_only_a_path_into_the_folder_moves(text, expected):
    assert relocate(text, ["/app"], "/copy", keep="/app/own") == expected
