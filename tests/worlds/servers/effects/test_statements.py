import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.worlds.servers.effects.statements import statement_in


@pytest.mark.parametrize(
    ("args", "operation"),
    [
        ({"query": "-- all\nSELECT * FROM orders WHERE note = 'delete from x;'"}, ""),
        ({"sql": "WITH a AS (SELECT 1) SELECT * FROM a"}, ""),
        ({"query": "query { orders { id } }"}, ""),
        ({"query": 'insert or ignore into main."Orders" values (1)'}, "insert orders"),
        ({"query": "DELETE FROM orders"}, "delete orders"),
        (
            {"query": "BEGIN; UPDATE a SET n = 1; DROP TABLE IF EXISTS b; COMMIT"},
            "drop b, update a",
        ),
        ({"sql": "WITH a AS (DELETE FROM b RETURNING *) SELECT * FROM a"}, "delete b"),
        ({"sql": "SELECT charge(1)"}, None),
        ({"query": "update me on the news"}, None),
        ({"command": "ls -la src/*.py | wc -l"}, ""),
        ({"command": "cd app && npm run test 2>/dev/null"}, ""),
        ({"command": "echo hi > out.txt"}, "run"),
        ({"command": "cat a; rm -rf b"}, "remove"),
        ({"command": "find . -name '*.tmp' -delete"}, "run"),
        ({"command": "env DEBUG=1 ./deploy"}, "run"),
        ({"command": ["git", "status"]}, ""),
        ({"text": "DELETE FROM orders"}, None),
    ],
)
def test_a_statement_says_what_sort_of_change_it_is(args, operation):
    statement = statement_in(args)
    assert (statement and statement.operation) == operation


@settings(max_examples=200, derandomize=True)
@given(st.text("selctfrom ();'\"-/*>|&\n"), st.sampled_from(["query", "command"]))
def test_no_text_before_it_hides_a_removal(text, name):
    ending = "DROP TABLE a" if name == "query" else "rm a"
    closed = text.replace("'", "").replace('"', "").replace("/*", "")
    statement_in({name: text})
    assert statement_in({name: f"{closed}\n; {ending}"}).operation
