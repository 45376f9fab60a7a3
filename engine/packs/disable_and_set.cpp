#include "engine/packs/disable_and_set.h"

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/base/vectors.h"

namespace graft {
namespace {

bool same_value(const Syntax& a, const Syntax& b) {
  return a.kind == b.kind && (a.number() ? a.number() == b.number() : a.literal == b.literal) &&
         std::ranges::equal(a.operands, b.operands, same_value);
}

/// A text is taken as typed, so that a regular expression needs no second layer of quotes.
Syntax typed_value(const std::string& name, const std::string& text, const Syntax& own) {
  const bool is_quoted =
      text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  if (own.string() != nullptr && !is_quoted) return {.literal = text};
  Problems problems;
  const Yaml value = parse_yaml(yaml_source("--set " + name, text), problems);
  problems.warnings_or_fail();
  return param_value(value, name, own);
}

class Selector {
 public:
  Selector(const ImportGraph& graph, Problems& problems)
      : graph_(graph), problems_(problems), overriding_(graph), left_out_(graph.packs().size()) {
    for (const ImportGraph::Pack& pack : graph.packs()) selection_.params.push_back(pack.file.params);
  }

  Selection run(const RuleOptions& options) {
    const std::vector<size_t> all = graph_.in_order(graph_.roots());
    for (const std::string& name : options.disable) problems_.attempt({}, [&] { disable(name, all); });
    for (const auto& setting : options.set)
      problems_.attempt({}, [&] { set(setting.first, setting.second, all); });
    // Importers come before what they import, so that an importer's setting wins.
    for (auto pack = all.rbegin(); pack != all.rend(); ++pack) {
      if (std::ranges::count(graph_.in_order(graph_.roots(), left_out_), *pack) == 0) continue;
      for (const ImportGraph::Edge& edge : graph_.packs()[*pack].imports) apply(edge, *pack);
    }
    selection_.packs = graph_.in_order(graph_.roots(), left_out_);
    selection_.rules = rules_of_packs(graph_, selection_.packs);
    disable_what_no_import_brings();
    selection_.overrides = overriding_.apply(selection_.rules, disabled_, problems_);
    return std::move(selection_);
  }

 private:
  struct ParamRef {
    size_t pack;
    std::string name;
    auto operator<=>(const ParamRef&) const = default;
  };

  const std::string& name_of(size_t pack) const { return graph_.file(pack).identity.name; }

  void apply(const ImportGraph::Edge& edge, size_t importer) {
    if (edge.import->disable.empty() && edge.import->with.empty()) return;
    const std::vector<size_t> reach = graph_.in_order({&edge.pack, 1});
    for (const Word& name : edge.import->disable)
      problems_.attempt(name.span, [&] { disable(name.text, reach); });
    for (const Setting& setting : edge.import->with) {
      problems_.attempt(setting.name.span, [&] {
        for (const ParamRef& param : params_named(setting.name.text, reach))
          with(param, setting.value, importer);
      });
    }
  }

  std::optional<size_t> pack_named(const std::string& name, const std::vector<size_t>& reach) const {
    const auto pack = std::ranges::find(reach, name, [&](size_t index) { return name_of(index); });
    return pack != reach.end() ? std::optional(*pack) : std::nullopt;
  }

  /// The full id, current or former. `verb` says in an error what it was wanted for.
  std::string rule_named(const std::string& name, const std::vector<size_t>& reach, std::string_view verb) {
    if (!indexes_.contains(reach)) indexes_[reach] = overriding_.index_of(reach);
    const RuleIndex& reachable = indexes_[reach];
    if (const std::optional<std::string> id = reachable.find_one(name)) return *id;
    const std::vector<std::string> packs = mapped(reach, [&](size_t index) { return name_of(index); });
    std::vector<std::string> known = reachable.spellings_like(name);
    known.insert(known.end(), packs.begin(), packs.end());
    const std::string nearest = did_you_mean(name, known);
    throw Error(fmt::format("there is no pack or rule '{}' to {}", name, verb),
                nearest.empty() ? "the packs are " + list_some(packs) : nearest);
  }

  /// Whoever names a rule means its place, whichever rule of the packs within reach has taken that.
  std::vector<std::string> with_stand_ins(std::vector<std::string> ids,
                                          const std::vector<size_t>& reach) const {
    for (const std::string& id : std::vector(ids)) {
      for (std::string& stand_in : overriding_.stand_ins(id, reach)) ids.push_back(std::move(stand_in));
    }
    return ids;
  }

  void disable(const std::string& name, const std::vector<size_t>& reach) {
    if (const std::optional<size_t> pack = pack_named(name, reach)) {
      left_out_[*pack] = true;
      return;
    }
    // The rule may have moved to a pack that another import brings.
    for (const std::string& id :
         with_stand_ins(all_rules_.current_ids(rule_named(name, reach, "disable")), reach))
      disabled_.insert(id);
  }

  /// Of the rules that an import would bring, those that one name in its `only` takes.
  std::vector<std::string> taken_by(const Word& name, const std::set<std::string>& offered,
                                    const std::vector<size_t>& reach) {
    const std::optional<size_t> pack = pack_named(name.text, reach);
    const std::string id = pack ? "" : rule_named(name.text, reach, "take");
    const std::vector<std::string> current =
        pack ? graph_.rule_index(graph_.in_order({&*pack, 1})).ids : all_rules_.current_ids(id);
    std::vector<std::string> taken = with_stand_ins(current, reach);
    std::erase_if(taken, [&](const std::string& other) { return !offered.contains(other); });
    if (taken.empty() && !pack &&
        std::ranges::none_of(reach, [&](size_t other) { return left_out_[other]; })) {
      problems_.warning(name.span, fmt::format("this import does not bring '{}'", id),
                        current == std::vector{id} ? "an 'only' among its own imports leaves it out"
                                                   : all_rules_.whereabouts(id));
    }
    return taken;
  }

  /// A pack's own rules, and those that its imports let through.
  const std::set<std::string>& brought_by(size_t pack) {
    const auto [known, is_new] = brought_.try_emplace(pack);
    std::set<std::string>& brought = known->second;
    if (!is_new || left_out_[pack]) return brought;
    for (const PackedRule& rule : rules_of_packs(graph_, {&pack, 1})) brought.insert(rule.id);
    for (const ImportGraph::Edge& edge : graph_.packs()[pack].imports) {
      const std::set<std::string>& offered = brought_by(edge.pack);
      if (!edge.import->only) {
        brought.insert(offered.begin(), offered.end());
        continue;
      }
      for (const Word& name : *edge.import->only) {
        problems_.attempt(name.span, [&] {
          for (const std::string& id : taken_by(name, offered, graph_.in_order({&edge.pack, 1})))
            brought.insert(id);
        });
      }
    }
    return brought;
  }

  /// Unlike `disable`, an `only` speaks for its own import alone: another may still need the rule.
  void disable_what_no_import_brings() {
    const auto has_only = [&](size_t pack) {
      return std::ranges::any_of(graph_.file(pack).imports,
                                 [](const Import& import) { return import.only.has_value(); });
    };
    if (std::ranges::none_of(selection_.packs, has_only)) return;
    std::set<std::string> brought;
    for (const size_t root : graph_.roots()) brought.insert(brought_by(root).begin(), brought_by(root).end());
    for (const PackedRule& rule : selection_.rules) {
      if (!brought.contains(rule.id)) disabled_.insert(rule.id);
    }
  }

  std::vector<ParamRef> params_named(const std::string& name, const std::vector<size_t>& reach) const {
    std::vector<ParamRef> found;
    std::vector<std::string> known;
    for (const size_t pack : reach) {
      for (const auto& [param, value] : graph_.file(pack).params) {
        const std::string full = fmt::format("{}/{}", name_of(pack), param);
        known.push_back(name.find('/') == std::string::npos ? param : full);
        if (name == param || name == full || name == fmt::format("{}.{}", name_of(pack), param))
          found.push_back({pack, param});
      }
    }
    if (!found.empty()) return found;
    std::string hint = did_you_mean(name, known);
    if (hint.empty())
      hint = known.empty() ? "these packs have none" : "the parameters are " + list_some(known);
    throw Error(fmt::format("there is no parameter '{}'", name), hint);
  }

  void set(const std::string& name, const std::string& text, const std::vector<size_t>& reach) {
    for (const ParamRef& param : params_named(name, reach)) {
      // A name with its pack wins over a bare one.
      if (!setters_.emplace(param, std::nullopt).second && name == param.name) continue;
      selection_.params[param.pack][param.name] =
          typed_value(name, text, graph_.file(param.pack).params.at(param.name));
    }
  }

  void with(const ParamRef& param, const Yaml& written, size_t importer) {
    Syntax value = param_value(written, param.name, graph_.file(param.pack).params.at(param.name));
    Syntax& current = selection_.params[param.pack][param.name];
    const auto [earlier, is_first] = setters_.emplace(param, importer);
    if (is_first) {
      current = std::move(value);
      return;
    }
    const std::optional<size_t> setter = earlier->second;
    if (!setter || same_value(current, value)) return;
    if (*setter != importer && std::ranges::count(graph_.in_order({&*setter, 1}), importer) > 0) return;
    fail_at(
        written.span,
        fmt::format("'{}' sets {}/{} to {}, but '{}' sets it to {}", name_of(importer), name_of(param.pack),
                    param.name, written.span.text(), name_of(*setter), current.span.text()),
        "a pack runs once; settle it with --set, or in a pack that imports both");
  }

  const ImportGraph& graph_;
  Problems& problems_;
  const Overriding overriding_;
  const RuleIndex all_rules_ = graph_.rule_index(graph_.in_order(graph_.roots()));
  /// By the packs within reach.
  std::map<std::vector<size_t>, RuleIndex> indexes_;
  Selection selection_;
  std::vector<bool> left_out_;
  std::set<std::string> disabled_;
  std::map<size_t, std::set<std::string>> brought_;
  /// The pack that set each parameter; nothing for --set.
  std::map<ParamRef, std::optional<size_t>> setters_;
};

}  // namespace

Selection select_rules(const ImportGraph& graph, const RuleOptions& options, Problems& problems) {
  return Selector(graph, problems).run(options);
}

}  // namespace graft
