#include "engine/interpreter/state.h"

#include <algorithm>

#include "engine/base/hash.h"
#include "engine/graph/resources.h"
#include "engine/ops/traits.h"

namespace graft {
namespace {

bool lies_within(const std::filesystem::path& file, const std::filesystem::path& directory) {
  return std::ranges::mismatch(directory, file).in1 == directory.end();
}

int64_t seed_attr(const Node& node, std::string_view name) {
  const AttrValue* seed = node.find_attr(name);
  return seed == nullptr ? 0 : seed->integer();
}

}  // namespace

SessionState::SessionState(const Model& model, const SessionOptions& options)
    : model_(model), options_(options) {
  for (const auto& [name, saved] : model.variables) {
    const std::optional<NodeId> id = model.graph.find(name);
    if (id && model.graph.node(*id).op->has(Trait::variable)) {
      saved_variables_.emplace(resource_key(model.graph.node(*id)), &saved);
    }
  }
  for (const auto& [name, saved] : model.tables) {
    const std::optional<NodeId> id = model.graph.find(name);
    if (id && model.graph.node(*id).op->has(Trait::table)) {
      saved_tables_.emplace(resource_key(model.graph.node(*id)), &saved);
    }
  }
}

std::string SessionState::resource_key(const Node& node) const {
  return resource_identity(node).value_or(scope_ + node.name);
}

std::shared_ptr<Resource>& SessionState::declared_by(const Node& node) {
  return resources_[resource_key(node)];
}

const SavedTensor* SessionState::saved_variable(const Node& node) const {
  const auto found = saved_variables_.find(resource_key(node));
  return found == saved_variables_.end() ? nullptr : found->second;
}

const SavedTable* SessionState::saved_table(const Node& node) const {
  const auto found = saved_tables_.find(resource_key(node));
  return found == saved_tables_.end() ? nullptr : found->second;
}

std::string SessionState::name_to_draw_under(const std::string& name) const {
  const auto former = options_.random_names.find(name);
  return former == options_.random_names.end() ? name : former->second;
}

RandomStream& SessionState::random_stream(const Node& node) {
  const std::string name = name_to_draw_under(scope_ + node.name);
  const auto seed = static_cast<uint64_t>(seed_attr(node, "seed"));
  const auto seed2 = static_cast<uint64_t>(seed_attr(node, "seed2"));
  if (seed != 0 || seed2 != 0) {
    const std::string key = fmt::format("{} {} {}", seed, seed2, name);
    return seeded_streams_.try_emplace(key, RandomStream{seed, seed2}).first->second;
  }
  return unseeded_streams_.try_emplace(name, RandomStream{hash_bytes(name, options_.seed), run_})
      .first->second;
}

void SessionState::next_run() {
  ++run_;
  unseeded_streams_.clear();
}

std::filesystem::path SessionState::model_file(const std::string& name) const {
  namespace fs = std::filesystem;
  for (const Asset& asset : model_.assets) {
    if (asset.path == name) return asset.path;
  }
  if (!model_.files.empty() && model_.files.front() != "-") {
    std::error_code ignored;
    const fs::path directory = fs::canonical(fs::absolute(model_.files.front()).parent_path(), ignored);
    for (const fs::path& candidate : {fs::path(name), directory / name, directory / "assets" / name}) {
      fs::path file = fs::canonical(candidate, ignored);
      if (!directory.empty() && lies_within(file, directory) && fs::is_regular_file(file, ignored))
        return file;
    }
  }
  unsupported("'{}' is no file in the model's directory, and a model may read no others", name);
}

SessionState::CallScope::CallScope(SessionState& state, const Node& call)
    : state_(state), outer_(state.name_to_draw_under(state.scope_ + call.name) + "/") {
  state_.scope_.swap(outer_);
}

}  // namespace graft
