"""The runner's artifact service and the blob store behind it, with the real ones' rules."""

import base64
import hashlib
import io
import itertools
import json
import re
import secrets
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree

from tests.support.fake_http import FakeServer, Reply

_FIELDS = {
    "CreateArtifact": {"name", "version", "expires_at"},
    "FinalizeArtifact": {"name", "size", "hash"},
    "ListArtifacts": {"name_filter", "id_filter"},
    "GetSignedArtifactURL": {"name"},
    "DeleteArtifact": {"name"},
}


@dataclass
class Artifact:
    id: int
    name: str
    run_id: int
    job: str = "earlier"
    data: bytes = b""
    final: bool = True
    expired: bool = False
    blocks: dict = field(default_factory=dict)

    @property
    def files(self):
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class FakeArtifacts:
    def __init__(self):
        self.all = []
        self.service, self.blobs = FakeServer(), FakeServer()
        self._ids = itertools.count(9000)
        self._jobs, self._signed = {}, {}
        self.service.route(
            r"POST /twirp/github\.actions\.results\.api\.v1\.ArtifactService/(\w+)", self._call
        )
        self.blobs.route("GET /blob", self._signed_for)
        self.blobs.route("PUT /blob", self._put)

    def close(self):
        self.service.close()
        self.blobs.close()

    @property
    def stored(self):
        return [artifact for artifact in self.all if artifact.final]

    def add(self, name, run_id, data, **fields):
        self.all.append(Artifact(next(self._ids), name, run_id, data=data, **fields))
        return self.all[-1]

    def job_env(self, run_id):
        """The variables that a new job of the run gets."""
        job = secrets.token_hex(4)
        claims = json.dumps({"scp": f"Actions.Example Actions.Results:run-{run_id}:{job}"})
        token = f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.signature"
        self._jobs[token] = (run_id, job)
        return {"ACTIONS_RUNTIME_TOKEN": token, "ACTIONS_RESULTS_URL": f"{self.service.origin}/x/"}

    def signed_url(self, target):
        signature = secrets.token_hex(12)
        self._signed[signature] = target
        return f"{self.blobs.origin}/blob?sig={signature}"

    def _signed_for(self, request):
        if request.token or request.query.get("sig") not in self._signed:
            raise Reply(403, b"<Error><Code>AuthenticationFailed</Code></Error>")
        return self._signed[request.query["sig"]]

    def _put(self, request):
        artifact = self._signed_for(request)
        if request.query.get("comp") == "block":
            block_id = request.query["blockid"]
            base64.b64decode(block_id, validate=True)
            if any(len(other) != len(block_id) for other in artifact.blocks):
                raise Reply(400, b"<Error><Code>InvalidBlobOrBlock</Code></Error>")
            artifact.blocks[block_id] = request.body
        elif request.query.get("comp") == "blocklist":
            listed = [entry.text for entry in ElementTree.fromstring(request.body)]
            artifact.data = b"".join(artifact.blocks[block_id] for block_id in listed)
        else:
            raise Reply(400, b"<Error><Code>MissingRequiredHeader</Code></Error>")
        return Reply(201)

    def _call(self, request, method):
        _require(request.token in self._jobs, 401, "invalid token")
        run_id, job = self._jobs[request.token]
        fields = request.json
        named_job = fields.pop("workflow_job_run_backend_id", None)
        _require(fields.pop("workflow_run_backend_id", None) == f"run-{run_id}", 403, "wrong run")
        _require(set(fields) <= _FIELDS[method], 400, "unknown field")
        in_run = [artifact for artifact in self.all if artifact.run_id == run_id]
        found = next((a for a in in_run if a.name == fields.get("name")), None)
        if method == "ListArtifacts":
            return {"artifacts": [_listed(artifact) for artifact in in_run if artifact.final]}
        if method == "CreateArtifact":
            _require(named_job == job, 403, "wrong job")
            _require(not found, 409, "an artifact with this name already exists on the run")
            return self._create(fields, run_id, job)
        _require(found and found.job == named_job, 404, "artifact not found")
        if method == "GetSignedArtifactURL":
            return {"signed_url": self.signed_url(found.data)}
        if method == "DeleteArtifact":
            self.all.remove(found)
        else:
            _require(fields["size"] == str(len(found.data)), 400, "wrong size")
            digest = hashlib.sha256(found.data).hexdigest()
            _require(fields["hash"] == f"sha256:{digest}", 400, "wrong hash")
            found.final = True
        return {"ok": True, "artifact_id": str(found.id)}

    def _create(self, fields, run_id, job):
        _require(fields.get("version") == 4, 400, "unsupported version")
        _require(re.fullmatch(r'[^":<>|*?\\/\r\n]+', fields["name"]), 400, "invalid name")
        _require(sum(artifact.job == job for artifact in self.all) < 500, 400, "too many")
        artifact = self.add(fields["name"], run_id, b"", job=job, final=False)
        return {"ok": True, "signed_upload_url": self.signed_url(artifact)}


def _listed(artifact):
    return {
        "workflow_run_backend_id": f"run-{artifact.run_id}",
        "workflow_job_run_backend_id": artifact.job,
        "database_id": str(artifact.id),
        "name": artifact.name,
        "size": str(len(artifact.data)),
    }


def _require(holds, status, message):
    if not holds:
        raise Reply(status, {"code": "refused", "msg": message})
