#pragma once

#include <map>
#include <optional>
#include <string>

#include "engine/graph/model.h"
#include "engine/io/checkpoint/slice.h"

namespace graft {

/// Which variables are parts of a larger one, as told without a saver: by the collection `variables`, or else
/// by their names, `table/part_0` and so on, and their shapes.
class Partitions {
 public:
  explicit Partitions(const Model& model);

  /// Nothing for a variable that is no part.
  std::optional<std::string> whole_name(const std::string& variable) const;
  /// Whether the collection says so, which is no guess.
  bool is_listed(const std::string& variable) const { return listed_.contains(variable); }
  /// As RestoreV2 takes it. Nothing if the parts do not make up a tensor of this shape.
  std::optional<std::string> slice_spec(const std::string& variable, const Dims& whole) const;

 private:
  void add_listed(const Collection& variables);
  std::optional<Slice> slice_by_shapes(const std::string& variable, const Dims& whole) const;

  /// Each by the part's node.
  std::map<std::string, std::string> whole_names_;
  std::map<std::string, Slice> listed_;
  std::map<std::string, int> numbers_;
  /// By the whole's name and the part's number.
  std::map<std::string, std::map<int, Shape>> shapes_;
};

}  // namespace graft
