"""The --report page in headless Chromium, which must be on PATH."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]

# Goes before the page's own script, so that it hears of any error there.
LISTENER = """<script>const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));</script>"""

USER = """<script>
const text = (selector) => document.querySelector(selector).textContent;
const all = (selector) => [...document.querySelectorAll(selector)].map((found) => found.textContent);
function enter(id, value) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event("input"));
}
function click(selector) {
  document.querySelector(selector).click();
  dispatchEvent(new HashChangeEvent("hashchange"));
}
const seen = {};
try { STEPS } catch (error) { errors.push(String(error)); }
document.body.textContent = JSON.stringify({ errors, seen });
</script>"""

MARKUP = "</script><img src=x onerror=document.title=1><svg/onload=document.title=1>&amp;<!--"


@pytest.fixture
def browse(tmp_path):
    """Opens a copy of the report, runs the steps as a user would, and returns what they put in `seen`."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")

    def run(report, steps):
        page = tmp_path / "driven.html"
        content = report.read_text().replace("<body>", "<body>" + LISTENER, 1)
        page.write_text(content.replace("</body>", USER.replace("STEPS", steps) + "</body>"))
        command = [chromium, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", page.as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
        result = json.loads(html.unescape(re.search(r"(?s)<body>(.*)</body>", dom)[1]))
        assert result["errors"] == []
        return result["seen"]

    return run


def node(name, op, *inputs, attrs='attr { key: "T" value { type: DT_FLOAT } }'):
    sources = "".join(f"input: {json.dumps(source)} " for source in inputs)
    return f"node {{ name: {json.dumps(name)} op: {json.dumps(op)} {sources}{attrs} }}\n"


PLACEHOLDER = node("x", "Placeholder", attrs='attr { key: "dtype" value { type: DT_FLOAT } }')


def pack(rule):
    return json.dumps({"pack": "own", "version": "1.0.0", "description": "Own.", "rules": [rule]})


def test_the_report_of_a_real_model_can_be_searched(graft, models, browse, tmp_path):
    report, audit = tmp_path / "report.html", tmp_path / "audit.json"
    graft("rewrite", models / "deepfm/model", "--dry-run", "--report", report, "--audit", audit)
    assert not re.search(r"<(link|img|iframe)|\bsrc=|url\(|@import", report.read_text())
    firings = json.loads(audit.read_text())["firings"]
    firing = next(firing for firing in firings if firing["rule"] == "cleanup/bypass-identity")
    name = firing["removed"][0]
    seen = browse(
        report,
        f"""seen.verdict = text("main > :first-child h1");
        seen.all = text("#found");
        enter("node", {json.dumps(name)});
        seen.named = text("#found");
        enter("rule", "cleanup/bypass-identity");
        seen.heading = text("article .heading a");
        seen.source = text("article .source");
        seen.removed = text("article .side svg .removed title");""",
    )
    named = [
        f for f in firings if any(name.lower() in n.lower() for n in f["removed"] + f["added"] + f["changed"])
    ]
    assert seen["verdict"] == "Equivalent"
    assert seen["all"] == f"1–20 of {len(firings):,}"
    assert seen["named"].endswith(f" of {len(named)}")
    assert seen["heading"] == f"#{firing['index']}"
    assert firing["source"] in seen["source"] and "Identity(x)" in seen["source"]
    assert seen["removed"].startswith(name)


def test_the_verdict_links_to_the_culprit(graft, browse, tmp_path):
    (tmp_path / "graph.pbtxt").write_text(PLACEHOLDER + node("y", "Relu", "x"))
    rule = {"id": "wrong", "description": "Wrong.", "match": "y = Relu(x)", "replace": "y = Abs(x)"}
    (tmp_path / "pack.yaml").write_text(pack(rule))
    flags = ["--rules", tmp_path / "pack.yaml", "--report", tmp_path / "report.html"]
    graft("rewrite", tmp_path / "graph.pbtxt", "--dry-run", *flags, expect=1)
    seen = browse(
        tmp_path / "report.html",
        """seen.verdict = text("#verdict h1");
        seen.drawn = all("#verdict .result .op");
        click("#verdict a");
        seen.rule = text("article.culprit .heading b");
        seen.ops = all("article.culprit .result .op");""",
    )
    assert seen == {
        "verdict": "Different",
        "rule": "own/wrong",
        "ops": ["Relu", "Abs"],
        "drawn": ["Relu", "Abs"],
    }


def test_markup_in_a_model_or_a_pack_stays_text(graft, browse, tmp_path):
    model = tmp_path / "<b>graph.pbtxt"
    model.write_text(
        PLACEHOLDER + node("HOSTILE", "Identity", "x") + node("u", MARKUP, "HOSTILE") + node("y", "Neg", "u")
    )
    rule = {"id": "bypass", "description": MARKUP, "match": "n = Identity(x)", "replace": "n = x"}
    (tmp_path / "pack.yaml").write_text(pack(rule))
    report = tmp_path / "report.html"
    graft("rewrite", model, "--dry-run", "--rules", tmp_path / "pack.yaml", "--report", report)
    # No file with such a node name loads, but the library takes any. The op's name shows how it is written.
    as_written = MARKUP.replace("<", "\\u003c")
    assert as_written in report.read_text()
    report.write_text(report.read_text().replace("HOSTILE", as_written))
    seen = browse(
        tmp_path / "report.html",
        """seen.injected = all("img, [onload], [onerror], #paths *").length;
        seen.title = document.title;
        seen.ops = all("#ops td:first-child");
        enter("node", "onerror");
        seen.found = all("article a.found");
        seen.source = text("article .source");""",
    )
    assert seen["injected"] == 0
    assert seen["title"] == f"graft: {model}"
    assert MARKUP in seen["ops"] and MARKUP in seen["found"] and MARKUP in seen["source"]


def test_a_hundred_thousand_firings_are_drawn_a_page_at_a_time(graft, browse, tmp_path):
    names = ["x", *(f"step{i}/Identity" for i in range(100_000))]
    chain = "".join(node(name, "Identity", source) for source, name in zip(names, names[1:], strict=False))
    (tmp_path / "graph.pbtxt").write_text(PLACEHOLDER + chain + node("y", "Neg", names[-1]))
    flags = ["--rules", "cleanup", "--verify", "off", "--report", tmp_path / "report.html"]
    graft("rewrite", tmp_path / "graph.pbtxt", "--dry-run", *flags)
    seen = browse(
        tmp_path / "report.html",
        """seen.elements = all("*").length;
        click("#next");
        seen.next = text("#found");
        enter("node", "step77777/");
        seen.found = all("article a.found");""",
    )
    assert seen["elements"] < 5000
    assert seen["next"] == "21–40 of 100,000"
    assert set(seen["found"]) == {"step77777/Identity"}
