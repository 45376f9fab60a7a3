#include "src/config.h"

#include <algorithm>
#include <set>

#include "engine/base/text.h"
#include "engine/io/feeds.h"
#include "engine/packs/git_cache.h"
#include "engine/packs/pack_location.h"
#include "engine/yaml/yaml.h"
#include "src/terminal.h"

namespace graft::cli {
namespace {

/// "out" for "-o,--out", and "model" for "MODEL".
std::string config_key(const Parameter& parameter) {
  const std::string name = split(parameter.names, ',').back();
  return lowercase(name.substr(name.find_first_not_of('-')));
}

/// The items of a list, or the entries of a mapping as NAME=VALUE.
std::vector<std::string> config_texts(const Yaml& value) {
  std::vector<std::string> texts;
  for (const Yaml& item : value.as_items()) {
    if (item.kind != Yaml::Kind::map) texts.push_back(item.as_text());
    for (size_t i = 0; i < item.keys.size(); ++i) {
      const Yaml& entry = item.items[i];
      texts.push_back(item.keys[i].text + "=" +
                      (entry.kind == Yaml::Kind::list ? yaml_flow(entry) : entry.as_text()));
    }
  }
  return texts;
}

/// One parameter's value in a file whose paths start from `base`.
class ConfigEntry {
 public:
  ConfigEntry(const Parameter& parameter, const Yaml& value, std::filesystem::path base)
      : parameter_(parameter), value_(value), base_(std::move(base)) {}

  void read(bool& target) const { target = value_.as_bool(); }
  void read(int64_t& target) const { target = value_.as_integer(); }
  void read(std::optional<double>& target) const { target = value_.as_number(); }
  void read(std::filesystem::path& target) const { target = path(value_.as_text()); }

  void read(std::string& target) const {
    target = value_.kind == Yaml::Kind::list ? join(config_texts(value_), ",") : value_.as_text();
    const std::vector<std::string>& choices = parameter_.choices;
    if (choices.empty() || std::ranges::count(choices, target) > 0) return;
    throw Error(fmt::format("expected one of {}, but found '{}'", join(choices, ", "), target),
                did_you_mean(target, choices));
  }

  void read(std::vector<std::string>& target) const {
    if (parameter_.kind == ValueKind::named_mapping) {
      for (size_t i = 0; i < value_.as_map().keys.size(); ++i)
        target.push_back(value_.keys[i].text + "=" + yaml_flow_mapping(value_.items[i]));
      return;
    }
    target = config_texts(value_);
    // Read as "not given", it would bring back the default, such as the default pack.
    if (target.empty() && parameter_.kind == ValueKind::pack)
      throw Error("the list of packs is empty", "name a pack, or leave the key out for 'default'");
    for (std::string& text : target) text = with_path_resolved(text);
  }

 private:
  std::string path(const std::string& text) const {
    if (text.empty()) fail("this path is empty");
    return text == "-" ? text : (base_ / text).string();
  }

  std::string with_path_resolved(const std::string& text) const {
    const ValueKind kind = parameter_.kind;
    const size_t equals = text.find('=');
    const bool names_path =
        kind == ValueKind::named_path || (kind == ValueKind::binding && names_an_array_file(text));
    if (names_path && equals != std::string::npos)
      return text.substr(0, equals + 1) + path(text.substr(equals + 1));
    if (kind != ValueKind::pack) return kind == ValueKind::path ? path(text) : text;
    if (std::ranges::count(builtin_pack_names(), text) > 0) return text;
    if (const std::optional<GitOrigin> git = pack_in_git(text, base_))
      return is_git_path(git->url) ? path(text) : text;
    return has_yaml_extension(text) || text.starts_with('.') || std::filesystem::exists(path(text))
               ? path(text)
               : text;
  }

  const Parameter& parameter_;
  const Yaml& value_;
  std::filesystem::path base_;
};

void drop_overridden(std::vector<std::string>& settings, const std::vector<std::string>& given) {
  const auto name_of = [](const std::string& setting) { return setting.substr(0, setting.find('=')); };
  std::erase_if(settings, [&](const std::string& setting) {
    return std::ranges::count(given, name_of(setting), name_of) > 0;
  });
}

/// A value that the command line overrides is checked all the same. Settings are overridden one by one.
void take_config_entry(const Parameter& parameter, const ConfigEntry& entry, bool is_given) {
  std::visit(
      [&]<typename T>(T* target) {
        T value{};
        entry.read(value);
        if (!is_given) {
          *target = std::move(value);
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          if (parameter.kind == ValueKind::binding) drop_overridden(value, *target);
          if (parameter.kind == ValueKind::setting || parameter.kind == ValueKind::binding)
            target->insert(target->begin(), value.begin(), value.end());
        }
      },
      parameter.target);
}

/// Gives the keys that the file has.
std::set<std::string> read_config(const std::filesystem::path& path, const std::vector<Parameter>& parameters,
                                  const std::function<bool(const Parameter&)>& is_given) {
  Problems problems;
  Yaml document = parse_yaml(read_yaml_source(path), problems);
  if (document.kind == Yaml::Kind::null) fail("{} is empty", path.string());
  check_format_version(document);
  std::set<std::string> present;
  for (Word& key : document.keys) {
    if (key.text != "format_version") std::ranges::replace(key.text, '_', '-');
    if (!present.insert(key.text).second)
      problems.error(key.span, fmt::format("the key '{}' is given twice", key.text));
  }
  std::vector<std::string> known = {"format_version"};
  for (const Parameter& parameter : parameters) {
    const Yaml* value = document.find(known.emplace_back(config_key(parameter)));
    if (value == nullptr) continue;
    problems.attempt(value->span, [&] {
      take_config_entry(parameter, {parameter, *value, path.parent_path()}, is_given(parameter));
    });
  }
  document.check_keys("a config file", std::vector<std::string_view>(known.begin(), known.end()), problems);
  problems.warnings_or_fail();
  return present;
}

}  // namespace

bool takes_config(const Command& command) {
  return std::ranges::count(command.parameters, "--config", &Parameter::names) > 0;
}

void apply_config(const Command& command, const std::function<bool(const Parameter&)>& is_given) {
  std::vector<Parameter> parameters = command.parameters;
  const auto config = std::ranges::find(parameters, "--config", &Parameter::names);
  const bool has_file = is_given(*config);
  const std::filesystem::path path = *std::get<std::filesystem::path*>(config->target);
  *config = {"--quiet", &quiet(), ""};
  const std::set<std::string> present =
      has_file ? read_config(path, parameters, is_given) : std::set<std::string>();
  for (const Parameter& parameter : parameters) {
    if (!parameter.required || is_given(parameter) || present.contains(config_key(parameter))) continue;
    throw Error(fmt::format("{} is required", parameter.names),
                has_file ? fmt::format("give it here, or as '{}' in {}", config_key(parameter), path.string())
                         : fmt::format("see 'graft {} --help'", command.name));
  }
}

}  // namespace graft::cli
