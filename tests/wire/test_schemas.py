"""What the host sends, against the schemas that the pinned agents publish."""

import json
import subprocess

import pytest
from jsonschema import validators

from providers.packages import PACKAGES
from tests.support import ROOT, ok

GIF = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
FIELDS = {"type": "object", "properties": {"name": {"type": "string"}}}
FORM = {"serverName": "files", "mode": "form", "message": "May I?"}
# What an agent may ask of the host.
REQUESTS = {
    "codex": [
        ("item/commandExecution/requestApproval", {"proposedExecpolicyAmendment": ["ls"]}),
        ("item/fileChange/requestApproval", {}),
        ("item/permissions/requestApproval", {"permissions": {"network": {"enabled": True}}}),
        ("item/tool/requestUserInput", {"questions": [{"id": "name", "question": "Name?"}]}),
        ("mcpServer/elicitation/request", FORM | {"requestedSchema": {"properties": {}}}),
        ("mcpServer/elicitation/request", FORM | {"requestedSchema": FIELDS}),
    ],
    "claude": [
        (
            "session/request_permission",
            {
                "toolCall": {"toolCallId": "1", "title": "ls"},
                "options": [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}],
            },
        ),
        ("elicitation/create", FORM | {"requestedSchema": FIELDS}),
    ],
}


class Schemas:
    """`params` and `results` map each method to a definition in `document`."""

    def __init__(self, document, params, results):
        self.document, self.params, self.results = document, params, results
        self.definitions = "$defs" if "$defs" in document else "definitions"

    def check(self, name, value):
        definitions = self.document[self.definitions]
        schema = {self.definitions: definitions, "$ref": f"#/{self.definitions}/{name}"}
        validators.validator_for(self.document)(schema).validate(value)
        # Both allow unknown fields, so a misspelled one would be valid, and ignored.
        variants = [definitions[name], *definitions[name].get("anyOf", ())]
        if all("allOf" not in variant for variant in variants):
            known = {field for variant in variants for field in variant.get("properties", ())}
            assert value.keys() <= known, name


def codex_schemas(host, packages):
    package, folder = PACKAGES["codex"], host.root / "schema"
    argv = [package.binary_in(package.folder(packages)), "app-server", "generate-json-schema"]
    subprocess.run([*argv, "--experimental", "--out", folder], env=host.env, check=True)

    def read(name):
        return json.loads((folder / f"{name}.json").read_text())

    def params_by_method(document):
        fields = (variant["properties"] for variant in document["oneOf"])
        references = {f["method"]["enum"][0]: f.get("params", {}).get("$ref", "") for f in fields}
        return {method: reference.rpartition("/")[2] for method, reference in references.items()}

    document = read("ClientRequest")
    params = params_by_method(document) | params_by_method(read("ClientNotification"))
    asked = params_by_method(read("ServerRequest"))
    results = {method: name.replace("Params", "Response") for method, name in asked.items()}
    for name in results.values():
        document["definitions"] |= {name: read(name), **read(name).get("definitions", {})}
    return Schemas(document, params, results)


def acp_schemas(packages):
    sdk = PACKAGES["claude"].folder(packages) / "node_modules/@agentclientprotocol/sdk"
    # The unstable one is the stable one, and session/fork and elicitation.
    document = json.loads((sdk / "schema/v1/schema.unstable.json").read_text())
    params, results = {}, {}
    for name, definition in document["$defs"].items():
        side = definition.get("x-side"), name.endswith("Response")
        if side in (("agent", False), ("client", True)):
            (results if side[1] else params)[definition["x-method"]] = name
    return Schemas(document, params, results)


@pytest.fixture
def schemas(host, kind, packages):
    return codex_schemas(host, packages) if kind == "codex" else acp_schemas(packages)


def interrupted(session, text):
    seq = session.do("send", text=text, message_id=text)["seq"]
    session.wait_for("text", after=seq)
    session.send("SAY steered THEN WAIT", steer=True)
    session.wait_for("text", after=seq, text="steered")
    session.do("interrupt")
    assert session.turn(text).status == "interrupted"


def use_everything(host):
    session = host.session(model="other-model", effort="high", trust=True)
    session.ask("IMAGES", images=[{"mime_type": "image/gif", "data": GIF}])
    for mode in ("accept_edits", "plan", "full_access", "ask"):
        session.do("update", mode=mode, name=mode)
    for command in ("/review", "/compact"):
        session.ask(command)
    interrupted(session, "SAY one THEN WAIT")
    session.ask("BACKGROUND sleep 600")
    interrupted(session, "BACKGROUND sleep 600 THEN SAY two THEN WAIT")
    session.do("restart")
    session.do("delete")  # The agent keeps its conversation, which can now be imported.
    provider = session.started["provider"]
    listed = ok(host.get("/provider/conversations", provider=provider))["conversations"]
    host.session(import_id=listed[0]["conversation_id"])


def test_requests_and_notifications_fit_the_schema(host, kind, schemas):
    fake = host.fake(kind)
    use_everything(host)

    sent = [m for launch in fake.launches() for m in launch.messages if "method" in m]
    for message in sent:
        method = message["method"]
        if not method.startswith("_") and (name := schemas.params[method]):  # _ is an extension.
            schemas.check(name, message["params"])

    package = ROOT / "providers" / ("codex" if kind == "codex" else "acp")
    source = "".join(path.read_text() for path in package.glob("*.py"))
    written = {method for method in schemas.params if f'"{method}"' in source}
    # ACP's session/resume takes the very parameters of session/load.
    assert written - {message["method"] for message in sent} <= {"session/resume"}


def test_each_possible_answer_fits_the_schema(host, kind, schemas):
    fake = host.fake(kind)
    session = host.session()

    def ask(method, params):
        accepted = session.do("send", text=f"REQUEST {method} {json.dumps(params)}")
        with session.events(accepted["seq"]) as events:
            return accepted, next(e for e in events if e["type"] in ("approval", "question"))

    def responses(event):
        if event["type"] == "approval":
            return [("approve", {"option_id": o["option_id"]}) for o in event["options"]]
        return [("answer", {"answers": answers}) for answers in ({"name": ["Ada"]}, {})]

    for method, params in REQUESTS[kind]:
        accepted, event = ask(method, params)
        for verb, response in responses(event):
            key = f"{event['type']}_id"
            session.do(verb, **{key: event[key]}, **response)
            reply = json.loads(session.turn(accepted["message_id"], accepted["seq"]).text)
            schemas.check(schemas.results[method], reply["result"])
            accepted, event = ask(method, params)
        session.do("interrupt")
        session.turn(accepted["message_id"], accepted["seq"])
        for reply in [m for m in fake.launches()[-1].messages if "method" not in m][-1:]:
            schemas.check(schemas.results[method], reply["result"])
