"""The --report page in headless Chromium."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from browser import CONTROL, ENTER, RELEASE, SHIFT, TAB, chromium
from test_audit import node_names, read_graph

ROOT = Path(__file__).resolve().parents[2]
MARKUP = "</script><img src=x onerror=document.title=1><svg/onload=document.title=1>&amp;<!--"

# For each name, the lines that the page shows, spelled as a terminal would. A link's title is its whole name.
ANSWERS = """
const whole = (heading) => [...heading.childNodes].map((part) => part.title || part.textContent).join("");
const dotted = (part) => part.textContent.replaceAll("…", "...");
const event = (item) => [item.firstChild, item.lastChild].map(dotted);
const folded = () => document.querySelector("#results > div > p > .more, .history .more");
document.body.hidden = true;  // Laying out each answer would take most of the time.
return arguments[0].map((name) => {
  document.getElementById("node").value = name;
  document.getElementById("node").dispatchEvent(new Event("input"));
  while (folded()) folded().click();
  return document.querySelector(".candidates h2")?.textContent.match(/Several names|No such node/)[0] ??
    [...document.querySelectorAll(".history")].map((history) =>
      [whole(history.querySelector("h2")), [...history.querySelectorAll("li")].map(event)]);
});"""

PLACE = """return [location.hash, scrollY, document.getElementById("node").value,
  document.getElementById("rule").value, document.getElementById("results").textContent]"""


@pytest.fixture(scope="module")
def running_browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not both on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def browser(running_browser):
    yield running_browser
    assert running_browser.errors() == []


def rewrite(graft, model, folder, *flags, expect=0):
    """Returns the report's path, and the audit, which is in audit.json beside it."""
    records = ["--report", folder / "report.html", "--audit", folder / "audit.json"]
    graft("rewrite", model, "--dry-run", *records, *flags, expect=expect)
    return folder / "report.html", json.loads((folder / "audit.json").read_text())


@pytest.fixture(scope="module")
def deepfm(graft, models, tmp_path_factory):
    return rewrite(graft, models / "deepfm/model", tmp_path_factory.mktemp("deepfm"), "--rules", "inference")


def type_search(browser, name):
    browser.press("#node", CONTROL + "a" + RELEASE + name + ENTER)


def search(browser, name):
    browser.run("document.getElementById('node').select()")
    browser.paste(name)


def answer_of_why(graft, audit, name):
    done = graft("why", audit, name, expect=None)
    if done.returncode != 0:
        return re.search("several names|no such node", done.stderr)[0].capitalize()
    histories = []
    for block in done.stdout.strip().split("\n\n"):
        first, *rest = block.split("\n")
        if title := re.match(r"Firing \d+: [^ ,]+", first):
            histories[-1][1].append([title[0], rest[0].strip()])
        elif skipped := re.match(r"\.\.\. (\d+) more", first):
            histories[-1][1].extend([None] * int(skipped[1]))
        else:
            histories.append([first, []])
    return histories


def as_why_abridges(answer):
    if isinstance(answer, str):
        return answer
    return [
        [headline, [event if min(i, len(events) - 1 - i) < 6 else None for i, event in enumerate(events)]]
        for headline, events in answer
    ]


def compare_with_why(graft, browser, report, names):
    browser.open(report)
    with ThreadPoolExecutor(2) as pool:
        expected = pool.map(lambda name: answer_of_why(graft, report.with_name("audit.json"), name), names)
        shown = dict(zip(names, map(as_why_abridges, browser.run(ANSWERS, names)), strict=True))
        assert shown == dict(zip(names, expected, strict=True))
    return shown


def every_name(model, audit):
    """Of the model's nodes and functions, and of the nodes that firings added."""
    scopes = node_names(read_graph(model))
    added = (firing["added"] for firing in audit["firings"])
    return sorted(set(filter(None, scopes)).union(*scopes.values(), *added))


def pasted_forms(name):
    printed = re.sub(r"((Stateful)?PartitionedCall(_\d+)?/)+", ".../", name)
    ending = "/".join(name.split("/")[-2:])
    return [
        f"{printed}:0",
        printed.replace("...", "…"),
        f"`{name}`:1",
        f" ^{ending} ",
        f"…{name[-9:]}",
        f"{name}?",
    ]


@pytest.mark.parametrize("model", ["examples/ranking", "branches"])
def test_the_page_answers_as_why_does_for_every_node(graft, models, browser, tmp_path, model):
    model = (ROOT if "/" in model else models) / model / "model"
    report, audit = rewrite(graft, model, tmp_path, "--rules", "inference")
    names = every_name(model, audit)
    outputs = {name for firing in audit["firings"] for name in firing["successors"] if ":" in name}
    pasted = [form for name in names[::16] for form in pasted_forms(name)]
    pasted += [form for name in sorted(outputs) for form in [name, f"'{name}'", f"…{name[-12:]}"]]
    answers = compare_with_why(graft, browser, report, names + pasted)
    assert "No such node" not in [answers[name] for name in names]
    assert {answers[form] for form in pasted if form.endswith("?")} == {"No such node"}


def test_a_search_tells_what_became_of_a_node(browser, deepfm):
    report, audit = deepfm
    assert not re.search(r"<(link|img|iframe)|\bsrc=|url\(|@import", report.read_text())
    function = next(firing["function"] for firing in audit["firings"] if firing["function"])
    stand_in = "…/model/batch_normalization/batchnorm/add_1"
    browser.open(report)
    for name, answer in [
        ("model/dense_2/MatMul", "…/model/dense_2/MatMul is still in the result, where inlining put it."),
        (audit["untouched"][0], f"{audit['untouched'][0]} is still in the result, as it was loaded."),
        ("dense/BaisAdd", "No such node: 'dense/BaisAdd'"),
        (function, f"The function {function} was removed, since its calls were inlined or pruned."),
        (
            "…/model/dense/BiasAdd:0",
            f"…/model/dense/BiasAdd was removed, and {stand_in} stands in its place.",
        ),
        ("dense/BiasAdd", f"…/model/dense/BiasAdd was removed, and {stand_in} stands in its place."),
    ]:
        search(browser, name)
        assert browser.texts("#results h2") == [answer]
    assert "Identity(x)" in browser.texts("article .source")[1]
    browser.click(".history h2 a:last-of-type")
    assert browser.texts("#results h2") == [f"{stand_in} is still in the result, where inlining put it."]


def test_a_weight_and_a_calls_output_lead_to_their_own_kind(graft, deepfm):
    def now(name):
        answer = graft("why", deepfm[0].with_name("audit.json"), name, "--json")
        return json.loads(answer.stdout)["histories"][0]["now"]

    assert now("dense/bias") is None
    scaling = next(firing for firing in deepfm[1]["firings"] if "dense/kernel" in firing["removed"])
    assert [now("dense/kernel")] == scaling["added"]
    for call in ["StatefulPartitionedCall", "StatefulPartitionedCall/StatefulPartitionedCall"]:
        outputs = [now(f"{call}:{port}") for port in range(8)]
        assert outputs == sorted(deepfm[1]["signatures"]["serving_default"]["outputs"])


def test_every_arrow_leads_to_a_node_of_the_result(graft, models, browser, tmp_path):
    flags = ["--rules", "inference", "--verify", "off"]
    records = ["--report", tmp_path / "report.html", "--audit", tmp_path / "audit.json"]
    graft("rewrite", models / "deepfm/model", "-o", tmp_path / "out.pb", *flags, *records)
    browser.open(tmp_path / "report.html")
    targets = browser.run("""const targets = [];
        for (;; document.getElementById("next").click()) {
          for (const more of document.querySelectorAll("dd .more")) more.click();
          targets.push(...[...document.querySelectorAll("dd .faint")].map((arrow) => arrow.lastChild.title));
          if (!document.getElementById("next").href) return targets;
        }""")
    firings = json.loads((tmp_path / "audit.json").read_text())["firings"]
    assert len(targets) == sum(
        name in firing["successors"] for firing in firings for name in firing["removed"]
    )
    nodes = [target.split(":")[0] for target in targets if target]
    assert len(nodes) > 0.9 * len(targets)
    assert set(nodes) <= node_names(read_graph(tmp_path / "out.pb"))[None]


def test_back_returns_to_each_view_at_the_same_place(browser, deepfm):
    browser.open(deepfm[0])
    places = []
    for act in [
        lambda: type_search(browser, "dense/BiasAdd"),
        lambda: type_search(browser, "dense_1/BiasAdd"),
        lambda: browser.click("#rule [value='graft/inline']"),
        lambda: browser.run("document.querySelector('dd .more').click(); scrollBy(0, 300)"),
        lambda: browser.run("document.querySelector('dd a:nth-of-type(30)').click()"),
    ]:
        browser.run("scrollBy(0, 70)")
        place = browser.run(PLACE)
        act()
        if browser.run(PLACE)[0] != place[0]:
            places.append(place)
    assert len(places) == 4
    last = browser.run(PLACE)
    for place in reversed(places[1:]):
        browser.command("back")
        assert browser.run(PLACE) == place
    browser.command("back")
    assert browser.run(PLACE)[2:] == places[0][2:]
    for _ in places:
        browser.command("forward")
    assert browser.run(PLACE) == last


def column(browser, heading, part="tbody"):
    cells = browser.texts(f"#rules {part} td[data-heading='{heading}']")
    return [int(cell.replace(",", "") or 0) for cell in cells]


def test_the_counts_add_up_and_sort(browser, deepfm):
    report, audit = deepfm
    browser.open(report)
    firings, checked = len(audit["firings"]), audit["verification"]["firings_checked"]
    assert f"Of {firings} firings: {checked} checked one by one; {firings - checked} steps" in browser.text(
        "#verdict"
    )
    rounds = [heading for heading in browser.texts("#rules th") if heading.startswith("Round")]
    idle = audit["stop"]["rounds"] - len(rounds)
    assert f"in {len(rounds)} rounds. Nothing fired in {idle} other rounds." in browser.text("#rules p")
    assert sum(sum(column(browser, heading)) for heading in ["Steps", *rounds]) == firings
    before = {**audit["frozen"], "nodes": audit["input"]["nodes"] + audit["input"]["function_nodes"]}
    for heading in ["Nodes", "Bytes", "Flops"]:
        was, now = before[heading.lower()], audit["output"][heading.lower()]
        assert f"{heading}{was:,} → {now:,}" in browser.text("#cost")
        changes = column(browser, heading)
        assert [sum(changes)] == column(browser, heading, "tfoot") == [now - was]
        sorter = f"#rules th:nth-child({browser.texts('#rules th').index(heading) + 1}) button"
        for order in [sorted(changes, reverse=True), sorted(changes)]:
            browser.click(sorter)
            assert column(browser, heading) == order


def test_a_cost_that_no_rule_caused_is_accounted_for(graft, models, browser, tmp_path):
    report, audit = rewrite(graft, models / "branches/model", tmp_path, "--add-shapes")
    browser.open(report)
    rest = audit["output"]["bytes"] - audit["frozen"]["bytes"] - sum(column(browser, "Bytes"))
    assert f"A further change of +{rest:,} bytes" in browser.text("#rules")


def test_every_link_to_a_node_leads_to_its_history(graft, models, browser, tmp_path):
    browser.open(rewrite(graft, models / "branches/model", tmp_path, "--rules", "inference")[0])
    found = browser.run("""const links = new Set();
        for (;; document.getElementById("next").click()) {
          for (const more of document.querySelectorAll("dd .more")) more.click();
          for (const a of document.querySelectorAll("[href^='#node=']")) links.add(a.getAttribute("href"));
          if (!document.getElementById("next").href) break;
        }
        return [...links].map((link) => {
          location.hash = link;
          return [link, document.querySelectorAll(".history").length];
        });""")
    assert len(found) > 100
    assert [link for link, histories in found if histories != 1] == []


def test_a_long_list_opens(browser, deepfm):
    report, audit = deepfm
    browser.open(report, "#firing=0")
    browser.click("article .more")
    assert browser.texts("article dd a") == audit["firings"][0]["removed"]


@pytest.mark.parametrize("width", [360, 800, 1000, 1400])
def test_nothing_is_hidden_or_shrunk_at_any_width(browser, deepfm, width):
    browser.open(deepfm[0], "#rule=batch-norm/move-scale-before-bias", width=width, height=500)
    too_wide = "[document.documentElement, ...document.querySelectorAll('.scrolling')]"
    assert browser.run(f"return {too_wide}.filter((e) => e.scrollWidth > e.clientWidth).length") == 0
    assert browser.run("return document.querySelector('svg text').getBoundingClientRect().height") > 11
    browser.press("article:last-child dd:last-of-type a", SHIFT + TAB)
    gap = "document.activeElement.getBoundingClientRect().top - byId('bar').getBoundingClientRect().bottom"
    for _ in range(20):
        assert browser.run(f"return {gap}") >= 0
        browser.press(":focus", SHIFT + TAB)


def test_the_reason_for_a_refusal_is_in_plain_sight(graft, models, browser, tmp_path):
    report, _ = rewrite(graft, models / "branches/model", tmp_path, "--rules", "cleanup")
    browser.open(report)
    assert "Refused 1 time: pinned" in browser.run("return document.getElementById('rules').innerText")


def node(name, op, *inputs, attrs='attr { key: "T" value { type: DT_FLOAT } }'):
    sources = "".join(f"input: {json.dumps(source)} " for source in inputs)
    return f"node {{ name: {json.dumps(name)} op: {json.dumps(op)} {sources}{attrs} }}\n"


PLACEHOLDER = node("x", "Placeholder", attrs='attr { key: "dtype" value { type: DT_FLOAT } }')


def pack_flags(folder, **content):
    (folder / "pack.yaml").write_text(
        json.dumps({"pack": "own", "version": "1.0.0", "description": "Own.", **content})
    )
    return ["--rules", folder / "pack.yaml"]


def rewrite_small(graft, folder, nodes, rule, *flags, expect=0):
    (folder / "graph.pbtxt").write_text(PLACEHOLDER + nodes)
    own = pack_flags(folder, rules=[{"id": "wrong", "description": "Wrong.", **rule}])
    return rewrite(graft, folder / "graph.pbtxt", folder, *own, *flags, expect=expect)


def test_the_verdict_shows_the_culprit_and_copies_its_reproducer(graft, browser, tmp_path):
    rule = {"match": "y = Relu(x)", "replace": "y = Abs(x)"}
    report, audit = rewrite_small(graft, tmp_path, node("y", "Relu", "x"), rule, expect=1)
    browser.open(report)
    assert browser.text("#verdict h1") == "Different"
    assert browser.texts("#verdict .result .op") == ["Relu", "Abs"]
    assert re.search(r"In the reproducer: y.*expected 0\.0, got 1\.0", browser.text("#reproducer"))
    browser.click("#reproducer button")
    browser.run("document.body.append(document.createElement('textarea')); getSelection().empty()")
    browser.press("textarea", CONTROL + "v")
    pasted = browser.run("return document.querySelector('textarea').value")
    assert pasted == audit["verification"]["culprit"]["reproducer"]
    browser.click("#culprit h2 a")
    assert browser.text("article.culprit .heading b") == "own/wrong"
    assert browser.texts("article.culprit .result .op") == ["Relu", "Abs"]


def test_a_tolerance_of_the_users_stands_beside_the_error(graft, browser, tmp_path):
    rule = {"match": "y = Tanh(x)", "replace": "y = Sigmoid(x)"}
    report, _ = rewrite_small(graft, tmp_path, node("y", "Tanh", "x"), rule, "--atol", "10")
    browser.open(report)
    assert browser.text("#verdict.loosened h1") == "Equivalent within --atol 10"
    assert re.search(
        r"largest error is [\d.]+, in y\. Tolerance: floats within 10 ", browser.text("#verdict")
    )


def test_a_failed_check_is_in_the_verdict_and_in_its_nodes_history(graft, browser, tmp_path):
    (tmp_path / "graph.pbtxt").write_text(PLACEHOLDER + node("y", "Tanh", "x"))
    check = {"id": "no-tanh", "description": "None.", "forbid": "y = Tanh(x)", "message": MARKUP}
    report, _ = rewrite(
        graft, tmp_path / "graph.pbtxt", tmp_path, *pack_flags(tmp_path, checks=[check]), expect=1
    )
    browser.open(report)
    assert browser.text("#verdict.rejected h1") == "1 check failed. Equivalent"
    browser.click("#checks td a")
    assert browser.text(".history .failed") == f"The check own/no-tanh (pack.yaml:1) fails at y: {MARKUP}"


def test_a_run_that_its_baseline_rejects_is_not_shown_as_fine(graft, browser, tmp_path):
    model, baseline = tmp_path / "graph.pbtxt", tmp_path / "baseline.json"
    model.write_text(PLACEHOLDER + node("y", "Tanh", "x"))
    graft("rewrite", model, "--dry-run", "--audit", baseline)
    browser.open(rewrite(graft, model, tmp_path, "--baseline", baseline)[0])
    assert browser.text("#verdict.equivalent h1") == "Equivalent"
    assert browser.texts("#rules > p, #rules table") == ["Nothing fired."]
    model.write_text(PLACEHOLDER + node("y", "Relu", "x"))
    browser.open(rewrite(graft, model, tmp_path, "--baseline", baseline, expect=1)[0])
    assert browser.text("#verdict.rejected h1") == "Differs from the baseline. Equivalent"
    assert browser.texts("#baseline td")[:4] == ["ops: Relu", "0", "1", "fails"]


@pytest.mark.parametrize("name", [MARKUP, "__proto__"])
def test_markup_in_a_model_or_a_pack_stays_text(graft, browser, tmp_path, name):
    model = tmp_path / "<b>graph.pbtxt"
    model.write_text(
        PLACEHOLDER + node("HOSTILE", "Identity", "x") + node("u", name, "HOSTILE") + node("y", "Neg", "u")
    )
    rule = {"id": "bypass", "description": MARKUP, "match": "n = Identity(x)", "replace": "n = x"}
    report, _ = rewrite(graft, model, tmp_path, *pack_flags(tmp_path, rules=[rule]))
    # No file with such a node name loads, but the library takes any. The op's name shows how it is written.
    as_written = name.replace("<", "\\u003c")
    assert as_written in report.read_text()
    report.write_text(report.read_text().replace("HOSTILE", as_written))
    browser.open(report)
    search(browser, "constructor")
    assert browser.text("#results h2") == "No such node: 'constructor'"
    search(browser, name)
    assert browser.text("#results h2") == f"{name} was removed, and x stands in its place."
    assert browser.texts("img, [onload], [onerror], #paths *") == []
    assert browser.run("return document.title") == f"graft: {model}"
    assert name in browser.texts("#ops td:first-child") and name in browser.texts("article a.found")
    assert MARKUP in browser.text("article .source")


def test_a_chain_of_a_hundred_thousand_firings_stays_small_and_usable(graft, browser, tmp_path):
    maker = ROOT / "scripts/reference/make_large_graph.py"
    subprocess.run([sys.executable, maker, "chain", "100000", tmp_path / "chain.pb"], check=True)
    report = tmp_path / "report.html"
    graft(
        "rewrite",
        tmp_path / "chain.pb",
        "--dry-run",
        "--rules",
        "cleanup",
        "--verify",
        "off",
        "--report",
        report,
    )
    assert report.stat().st_size < 300 * 100_000
    browser.open(report)
    browser.click("#next")
    assert browser.text("#found") == "21–40 of 100,000 firings"
    search(browser, "id_77777")
    assert browser.text("#results h2") == "id_77777 was removed, and x stands in its place."
    search(browser, "id_")
    assert browser.text(".candidates p") == "It is a part of 100,000 names."
    assert browser.run("return document.querySelectorAll('*').length") < 5000
