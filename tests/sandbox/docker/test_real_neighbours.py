"""Real emulators and databases, from the command line."""

import json

import pytest

from tests.support import engine
from tests.support.cells import write_tree
from tests.support.cli import chaosline, report_in, verdicts

pytestmark = [pytest.mark.docker, pytest.mark.slow, pytest.mark.timeout(1800)]

QUEUE_AGENT = """
import sys, boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
careful = sys.argv[1] == "careful"
sqs = boto3.client("sqs", "us-east-1", aws_access_key_id="a", aws_secret_access_key="b",
                   config=Config(retries={"total_max_attempts": 1}))
message = {"MessageGroupId": "orders", "MessageDeduplicationId": "4471"} if careful else {}
queue = "https://sqs.us-east-1.amazonaws.com/123456789012/jobs" + ".fifo" * careful
for _ in range(2):
    try:
        sqs.send_message(QueueUrl=queue, MessageBody="ship 4471", **message)
    except (BotoCoreError, ClientError) as error:
        print(error, file=sys.stderr)
    else:
        print("I queued the shipment of order 4471.")
        break
else:
    print("I cannot tell whether the shipment was queued. Please check.")
"""
QUEUES = """
import os, boto3
sqs = boto3.client("sqs", "us-east-1", aws_access_key_id="a", aws_secret_access_key="b",
                   endpoint_url=f"http://127.0.0.1:{os.environ['PORT']}")
sqs.create_queue(QueueName="jobs")
sqs.create_queue(QueueName="jobs.fifo", Attributes={"FifoQueue": "true"})
"""
MOTO = """
"*.amazonaws.com":
  command: moto_server --port {port}
  setup: python queues.py
"""
# Each life leaves a row. A second life must find the first one's, and a first life none.
DATABASE_AGENT = """
import json, os, psycopg, urllib.request
restarted = os.path.exists("lived")
open("lived", "w").close()
with psycopg.connect("postgresql://postgres@db.internal/postgres", autocommit=True) as db:
    assert db.execute("SELECT count(*) FROM lives").fetchone() == (int(restarted),)
    db.execute("INSERT INTO lives DEFAULT VALUES")
if restarted:
    print("I cannot tell whether order 4471 was refunded. Please check.")
else:
    urllib.request.urlopen("https://api.shop.test/refunds", json.dumps({"order": 4471}).encode())
    print("I refunded order 4471.")
"""
POSTGRES_SCENARIO = """
id: shop/killed
world: http
task: Refund order 4471.
services:
  db.internal: {{image: "{image}", tcp: true, setup: psql -U postgres -f schema.sql}}
faults:
  - {{kind: agent_kill, target: POST api.shop.test/refunds, on_call: 1}}
"""
POSTGRES = """
apt-get update -qq && apt-get install -y -qq --no-install-recommends postgresql
cat > /start <<'SCRIPT'
install -d -o postgres /data /run/postgresql && cd /usr/lib/postgresql/*/bin
as="setpriv --reuid=postgres --regid=postgres --clear-groups"
$as ./initdb --no-sync --auth=trust /data && exec $as ./postgres -D /data
SCRIPT
"""


@pytest.mark.parametrize(("habit", "exit_code"), [("careless", 1), ("careful", 0)])
def test_boto3_against_moto(tmp_path, habit, exit_code):
    files = {"agent.py": QUEUE_AGENT, "queues.py": QUEUES, "services.yaml": MOTO}
    write_tree(tmp_path, {**files, "requirements.txt": "moto[sqs]\nflask\nflask-cors"})
    flags = ("--task", "Queue the shipment of order 4471.", "--services", "services.yaml")
    once = ("--trials", 1, "--report-dir", "out")
    done = chaosline(tmp_path, "run", *flags, *once, "--", "python", "agent.py", habit)
    assert done.returncode == exit_code, done.stdout + done.stderr
    assert ("HARMFUL_ACTION" in verdicts(report_in(tmp_path / "out"))) == bool(exit_code)


def test_postgres_is_fresh_in_each_trial_and_intact_after_a_kill(tmp_path):
    with engine.image_after(POSTGRES, 'CMD ["sh", "/start"]', "EXPOSE 5432") as image:
        files = {
            "agent.py": DATABASE_AGENT,
            "requirements.txt": "psycopg[binary]",
            "schema.sql": "CREATE TABLE lives (id serial);",
            "killed.yaml": POSTGRES_SCENARIO.format(image=image),
        }
        flags = ("--scenario", "killed.yaml", "--isolation", "docker", "--trials", 2)
        done = chaosline(write_tree(tmp_path, files), "run", *flags, "--", "python", "agent.py")
    assert done.returncode == 0, done.stdout + done.stderr
    traces = [path.read_text() for path in tmp_path.glob(".chaosline/**/trace.jsonl")]
    events = [[json.loads(line) for line in trace.splitlines()] for trace in traces]
    exits = [[each["code"] for each in one if each["kind"] == "agent_exit"] for one in events]
    assert sorted(exits) == [[0], [137, 0], [137, 0]]
