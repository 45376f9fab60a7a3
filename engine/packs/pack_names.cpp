#include "engine/packs/pack_names.h"

#include <algorithm>
#include <set>

#include "engine/base/vectors.h"
#include "engine/ops/op.h"

namespace graft {
namespace {

/// The packs whose sub-pattern this name means in `pack`: its own, or else those of the nearest imports that
/// have one. A pack that is reached twice counts once.
std::vector<size_t> definers_of(const std::string& name, const ImportGraph& graph, size_t pack) {
  std::set<size_t> seen = {pack};
  for (std::vector<size_t> level = {pack}; !level.empty();) {
    std::vector<size_t> definers;
    std::vector<size_t> next;
    for (const size_t near : level) {
      if (graph.file(near).subpatterns.contains(name)) definers.push_back(near);
      for (const ImportGraph::Edge& edge : graph.packs()[near].imports) {
        if (seen.insert(edge.pack).second) next.push_back(edge.pack);
      }
    }
    if (!definers.empty()) return definers;
    // An op may have a lower-case name, and it is the pack's own.
    if (find_op(name) != nullptr || std::ranges::count(graph.file(pack).custom_ops, name) > 0) break;
    level = std::move(next);
  }
  return {};
}

class NameGatherer {
 public:
  NameGatherer(const ImportGraph& graph, size_t pack, std::span<const Params> params, PackNames own)
      : graph_(graph), pack_(pack), params_(params), names_(std::move(own)) {}

  PackNames run() {
    const std::vector<size_t> reach = graph_.in_order({&pack_, 1});
    for (const size_t pack : reach) {
      const std::vector<std::string>& ops = graph_.file(pack).custom_ops;
      names_.custom_ops.insert(names_.custom_ops.end(), ops.begin(), ops.end());
    }
    for (const size_t pack : reach) {
      for (const auto& [name, subpattern] : graph_.file(pack).subpatterns) want(name, name, pack_);
    }
    while (!wanted_.empty()) {
      const auto [key, definer] = wanted_.back();
      wanted_.pop_back();
      carry_over(names_.subpatterns.at(key), definer);
    }
    return std::move(names_);
  }

 private:
  std::string qualified(size_t pack, const std::string& name) const {
    return graph_.file(pack).identity.name + "/" + name;
  }

  /// Makes `key` stand for what `name` means in `pack`, if it means a sub-pattern.
  void want(const std::string& key, const std::string& name, size_t pack) {
    if (names_.subpatterns.contains(key)) return;
    const std::vector<size_t> definers = definers_of(name, graph_, pack);
    if (definers.empty()) return;
    SubPattern& added = names_.subpatterns[key] = graph_.file(definers[0]).subpatterns.at(name);
    if (definers.size() == 1) {
      wanted_.emplace_back(key, definers[0]);
    } else {
      added.rival_packs = mapped(definers, [&](size_t rival) { return graph_.file(rival).identity.name; });
    }
  }

  void carry_over(SubPattern& subpattern, size_t home) {
    subpattern.name.text = qualified(home, subpattern.name.text);
    for (PatternText& alternative : subpattern.alternatives) {
      for (Assignment& statement : alternative) {
        carry_over_name(statement.target.text, subpattern, home);
        carry_over(statement.value, subpattern, home);
      }
    }
  }

  void carry_over(Syntax& syntax, const SubPattern& subpattern, size_t home) {
    if (syntax.kind == Syntax::Kind::name) carry_over_name(syntax.text, subpattern, home);
    for (Word& callee : syntax.words) {
      if (syntax.kind != Syntax::Kind::call || is_op_name(callee.text)) continue;
      const std::string key = qualified(home, callee.text);
      want(key, callee.text, home);
      if (names_.subpatterns.contains(key) || names_.subpatterns.contains(callee.text)) callee.text = key;
    }
    for (Syntax& operand : syntax.operands) carry_over(operand, subpattern, home);
    for (Syntax& keyword : syntax.keywords) carry_over(keyword, subpattern, home);
  }

  /// A parameter of its home keeps that value, and one of the importer must not capture a free name.
  void carry_over_name(std::string& name, const SubPattern& subpattern, size_t home) {
    if (std::ranges::count(subpattern.parameters, name) > 0) return;
    const auto param = params_[home].find(name);
    if (param == params_[home].end() && !params_[pack_].contains(name)) return;
    name = qualified(home, name);
    if (param != params_[home].end()) names_.params[name] = param->second;
  }

  const ImportGraph& graph_;
  size_t pack_;
  std::span<const Params> params_;
  PackNames names_;
  /// Keys whose text is still as its pack wrote it, with that pack.
  std::vector<std::pair<std::string, size_t>> wanted_;
};

}  // namespace

PackNames names_in_pack(const ImportGraph& graph, size_t pack, std::span<const Params> params) {
  return NameGatherer(graph, pack, params, {params[pack], graph.file(pack).subpatterns, {}}).run();
}

PackNames names_from_packs(const ImportGraph& graph, std::span<const size_t> packs,
                           std::span<const Params> params) {
  PackNames names;
  for (const size_t pack : packs) names = NameGatherer(graph, pack, params, std::move(names)).run();
  return names;
}

}  // namespace graft
