#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <set>

#include "engine/base/atomic_file.h"
#include "engine/base/file.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/packs/pack_file.h"
#include "tests/released/release.h"

namespace graft::testing {
namespace {

/// Sentences such as "ops --json: exit 0".
using Facts = std::set<std::string>;

void add_json_keys(const Json& value, const std::string& path, Facts& facts) {
  // The keys of these objects are names from the model or the packs.
  static const std::set<std::string> keyed_by_data = {
      "ops", "bindings", "successors", "timings", "attrs", "attributes", "refusals", "firings_unchecked"};
  if (value.is_array()) {
    for (const Json& item : value) add_json_keys(item, path + "[]", facts);
  }
  if (!value.is_object() || keyed_by_data.contains(path.substr(path.rfind('.') + 1))) return;
  for (const auto& entry : value.items()) {
    const std::string inner = fmt::format("{}.{}", path, entry.key());
    facts.insert(inner);
    add_json_keys(entry.value(), inner, facts);
  }
}

void observe_calls(const ReleaseCopy& copy, Facts& facts) {
  for (const std::string& call : lines_of(copy / "calls.txt")) {
    const Finished done = copy.graft(call);
    facts.insert(fmt::format("{}: exit {}", call, done.exit_code));
    if (call == Has{"--json"} && !done.out.empty())
      add_json_keys(Json::parse(done.out), call + ": key ", facts);
  }
  if (std::filesystem::exists(copy / "new-audit.json"))
    add_json_keys(Json::parse(copy.read("new-audit.json")), "audit: key ", facts);
}

void observe_flags(const ReleaseCopy& copy, Facts& facts) {
  const std::string heading = "## graft ";
  for (const std::string& line : split(copy.graft("manual markdown").out, '\n')) {
    if (!line.starts_with(heading)) continue;
    const std::string command = line.substr(heading.size());
    std::string help = copy.graft(command + " --help").out;
    std::ranges::replace_if(
        help,
        [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-' && letter != '_'; },
        ' ');
    for (const std::string& word : split(help, ' ')) {
      if (word.starts_with("--") && word.size() > 2) facts.insert(fmt::format("{}: flag {}", command, word));
    }
  }
}

/// A released pack, copied and renamed as a user would, still passes its tests; and today's pack of that
/// name still takes the ids of its rules.
void observe_pack(const ReleaseCopy& copy, const EmbeddedFile& file, Facts& facts) {
  const std::string name = builtin_pack_name(file);
  const std::shared_ptr<const SourceFile> source = builtin_source(file);
  const std::string key = "pack: ";
  std::string text = source->text;
  copy.write(fmt::format("packs/{}.yaml", name), text.insert(text.find(key + name) + key.size(), "copied/"));
  facts.insert(fmt::format("test {}.yaml: exit {}", name,
                           copy.graft(fmt::format("test packs/{}.yaml --no-search", name)).exit_code));
  Problems problems;
  const PackFile pack = read_pack_file({&source, 1}, name, problems);
  for (const WrittenRule& rule : pack.rules) {
    const std::string flag = "--disable " + pack.full_id(rule.id);
    facts.insert(
        fmt::format("{}: exit {}", flag, copy.graft(fmt::format("lint {} {}", name, flag)).exit_code));
  }
}

Facts observe(const ReleaseCopy& copy) {
  Facts facts;
  for (const PinnedPack& pack : released_packs(copy.path())) {
    if (const EmbeddedFile* file = kept_file(pack.identity)) observe_pack(copy, *file, facts);
  }
  observe_calls(copy, facts);
  observe_flags(copy, facts);
  return facts;
}

void record(const std::filesystem::path& release) {
  const bool is_new = !std::filesystem::exists(release / "interface.json");
  REQUIRE_MESSAGE(is_new, release.string(), " is recorded already, and a recorded release never changes");
  const ReleaseCopy copy(release);
  for (const std::string& call :
       {"packs lock --lock-file all-built-in.lock " + join(builtin_pack_names(), " "),
        std::string("packs lock serving.yaml"),
        std::string("rewrite --config graft.yaml --audit audit.json")}) {
    const Finished done = copy.graft(call);
    REQUIRE_MESSAGE(done.exit_code == 0, done.err);
  }
  for (const char* file : {"all-built-in.lock", "serving.lock", "audit.json"})
    write_file(release / file, copy.read(file));
  write_file(release / "interface.json", Json(observe(ReleaseCopy(release))).dump(0) + "\n");
}

TEST_CASE("the exit codes, JSON keys, flags and rule ids of each release still hold") {
  if (const char* name = std::getenv("GRAFT_RECORD")) record(source_path("tests/released") / name);
  for (const std::filesystem::path& release : releases()) {
    INFO("release ", release.filename().string());
    const Facts facts = observe(ReleaseCopy(release));
    const Facts promised = Json::parse(read_text_file(release / "interface.json")).get<Facts>();
    CHECK(!promised.empty());
    std::vector<std::string> broken;
    std::ranges::set_difference(promised, facts, std::back_inserter(broken));
    CHECK_MESSAGE(broken.empty(), "no longer true: ", list_some(broken, 20));
  }
}

TEST_CASE("a locked pipeline runs the packs that it ran in its release") {
  for (const std::filesystem::path& release : releases()) {
    const ReleaseCopy copy(release);
    const Finished done = copy.graft("rewrite --config graft.yaml --audit today.json");
    REQUIRE_MESSAGE(done.exit_code == 0, done.err);
    CHECK(Json::parse(copy.read("today.json")).at("packs") ==
          Json::parse(copy.read("audit.json")).at("packs"));
  }
}

// CTest runs this one by itself, as released_programs, with GRAFT naming an installed program.
TEST_CASE("the program of each release builds and runs" * doctest::test_suite("installed") *
          doctest::skip()) {
  const char* installed = std::getenv("GRAFT");
  REQUIRE(installed != nullptr);
  for (const std::filesystem::path& release : releases()) {
    const Finished done = ReleaseCopy(release).shell(
        R"(cmake -S . -B build -DCMAKE_PREFIX_PATH="$1" && cmake --build build && build/program)",
        {std::filesystem::path(installed).parent_path().parent_path()});
    CHECK_MESSAGE(done.exit_code == 0, release.string(), "\n", done.out, done.err);
  }
}

}  // namespace
}  // namespace graft::testing
