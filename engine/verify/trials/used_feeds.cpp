#include "engine/verify/trials/used_feeds.h"

#include <algorithm>
#include <array>
#include <set>

#include "engine/base/atomic_directory.h"
#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/json.h"
#include "engine/base/standard_streams.h"
#include "engine/base/vectors.h"
#include "engine/io/numpy.h"

namespace graft {
namespace {

namespace fs = std::filesystem;

constexpr int feeds_format_version = 1;
constexpr const char* feeds_format = "graft-feeds";
constexpr const char* feeds_index_name = "index.json";
constexpr const char* stated_values_name = "stated.npz";
constexpr const char* rounding_name = "rounding.npz";

const char* name_of_kind(UsedCall::Kind kind) {
  return std::array{"trial", "steered", "extra"}.at(static_cast<size_t>(kind));
}

const char* name_of_outcome(UsedCall::Outcome outcome) {
  return std::array{"agreed", "rounding", "unstable", "inconclusive", "differed", "not_compared"}.at(
      static_cast<size_t>(outcome));
}

Json counterpart_json(const Counterpart& end) {
  return {{"name", end.label}, {"original", end.reference}, {"result", text_or_null(end.result)}};
}

Json entry_point_json(const EntryPoint& entry, const ReferenceSetup& original) {
  const auto input_json = [&](const Counterpart& input) {
    Json json = counterpart_json(input);
    if (const auto repeated = original.same_rows.find(input.reference);
        repeated != original.same_rows.end()) {
      const auto counter = std::ranges::find(entry.inputs, repeated->second, &Counterpart::reference);
      if (counter != entry.inputs.end()) json["repeated_for"] = counter->label;
    }
    return json;
  };
  const auto output_json = [&](Counterpart output) {
    if (original.asked_outputs.contains(output.reference))
      output.reference = original.asked_outputs.at(output.reference);
    return counterpart_json(output);
  };
  return {{"signature", text_or_null(entry.signature)},
          {"inputs", mapped(entry.inputs, input_json)},
          {"outputs", mapped(entry.outputs, output_json)}};
}

/// Writes the values, and gives the index's entry for the original.
Json save_setup(const ReferenceSetup& setup, const fs::path& directory) {
  NamedTensors arrays;
  Json values = Json::array();
  for (const ReferenceSetup::Value& stated : setup.values) {
    const std::string array = fmt::format("value_{}", arrays.size());
    arrays[array] = stated.value;
    values.push_back(
        {{"tensor", stated.tensor}, {"function", text_or_null(stated.function)}, {"array", array}});
  }
  if (!arrays.empty()) write_npz(directory / stated_values_name, arrays);
  return {{"initializers", setup.initializers},
          {"values_file", text_or_null(arrays.empty() ? "" : stated_values_name)},
          {"values", std::move(values)},
          {"restored", setup.restored}};
}

/// Where several keys share a tensor, it was fed the last one's value, and one array stands for them all.
std::string array_name(const Counterpart& input, const EntryPoint& entry) {
  std::vector<std::string> keys;
  for (const Counterpart& other : entry.inputs) {
    if (other.reference == input.reference && other.result == input.result) keys.push_back(other.label);
  }
  return std::ranges::count(keys, input.result) > 0 ? input.result : keys.front();
}

/// Writes the inputs, and gives the index's entry for the call.
Json save_call(const UsedCall& call, const EntryPoint& entry, size_t number, const fs::path& directory) {
  const std::string file = fmt::format("{:04}-{}.npz", number, name_of_kind(call.kind));
  NamedTensors arrays;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i].valid()) arrays[array_name(entry.inputs[i], entry)] = call.inputs[i];
  }
  write_npz(directory / file, arrays);
  Json outputs = Json::object();
  for (size_t i = 0; i < call.outcomes.size(); ++i)
    outputs[entry.outputs[i].label] = name_of_outcome(call.outcomes[i]);
  return {{"file", file},
          {"kind", name_of_kind(call.kind)},
          {"entry_point", call.entry},
          {"ordinary", call.is_ordinary},
          {"continues", call.continues},
          {"draws", call.draws},
          {"stand_ins", call.has_stand_ins},
          {"outputs", std::move(outputs)}};
}

void save_rounding(const UsedFeeds& feeds, const fs::path& directory) {
  NamedTensors arrays;
  for (size_t number = 0; number < feeds.calls.size(); ++number) {
    const UsedCall& call = feeds.calls[number];
    for (size_t i = 0; i < call.rounding.size(); ++i) {
      const std::string& output = feeds.entry_points[call.entry].outputs[i].label;
      if (call.rounding[i].valid()) arrays[fmt::format("{}/{}", number, output)] = call.rounding[i];
    }
  }
  write_npz(directory / rounding_name, arrays);
}

Json bounds_json(const UsedFeeds::Bounds& bounds) {
  return {{"units", bounds.units},
          {"short_units", bounds.short_units},
          {"of_peak", bounds.of_peak},
          {"rtol", bounds.rtol},
          {"atol", bounds.atol}};
}

void fill_feeds_directory(const UsedFeeds& feeds, const fs::path& directory) {
  Json calls = Json::array();
  for (const UsedCall& call : feeds.calls)
    calls.push_back(save_call(call, feeds.entry_points[call.entry], calls.size(), directory));
  const auto entry_json = [&](const EntryPoint& entry) { return entry_point_json(entry, feeds.original); };
  save_rounding(feeds, directory);
  write_file(directory / feeds_index_name,
             json_text({{"format", feeds_format},
                        {"format_version", feeds_format_version},
                        {"entry_points", mapped(feeds.entry_points, entry_json)},
                        {"original", save_setup(feeds.original, directory)},
                        {"result", {{"initializers", feeds.result_initializers}}},
                        {"has_state", feeds.has_state},
                        {"has_race", feeds.has_race},
                        {"tolerance", bounds_json(feeds.tolerance)},
                        {"standard_tolerance", bounds_json(feeds.standard_tolerance)},
                        {"rounding_file", rounding_name},
                        {"changing_rules", feeds.changing_rules},
                        {"calls", std::move(calls)}}));
}

/// The files that the directory's index names, and the index. None unless `save_feeds` wrote it.
std::set<fs::path> files_of_saved_feeds(const fs::path& directory) {
  if (!fs::is_regular_file(directory / feeds_index_name)) return {};
  try {
    const Json index = Json::parse(read_text_file(directory / feeds_index_name));
    if (index.at("format") != feeds_format) return {};
    std::set<fs::path> files{feeds_index_name, rounding_name};
    if (index.at("original").at("values_file").is_string()) files.insert(stated_values_name);
    for (const Json& call : index.at("calls")) files.insert(call.at("file").get<std::string>());
    return files;
  } catch (const Json::exception&) {
    return {};
  }
}

}  // namespace

void check_feeds_destination(const fs::path& directory) {
  if (is_standard_output(directory))
    fail("--save-feeds writes a directory, so it cannot go to standard output");
  const fs::path place = directory_place(directory);
  fs::path existing = place;
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing))
    fail("--save-feeds {}: {} is not a directory", directory.string(), existing.string());
  if (existing != place) return;
  const std::set<fs::path> own = files_of_saved_feeds(place);
  for (const fs::directory_entry& entry : fs::directory_iterator(place)) {
    if (own.contains(entry.path().filename()) && !entry.is_directory()) continue;
    throw Error(fmt::format("--save-feeds {} would delete '{}', which no earlier --save-feeds wrote",
                            directory.string(), entry.path().filename().string()),
                "name a new or empty directory");
  }
}

void save_feeds(const UsedFeeds& feeds, const fs::path& directory) {
  try {
    check_feeds_destination(directory);
    AtomicDirectory saved(directory);
    fill_feeds_directory(feeds, saved.draft());
    saved.commit();
  } catch (const fs::filesystem_error& error) {
    fail("cannot write {}: {}", directory.string(), error.code().message());
  }
}

}  // namespace graft
