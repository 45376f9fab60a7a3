#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "engine/base/json.h"
#include "engine/base/source.h"

namespace graft {

/// Names files as SARIF does. Code scanning counts a URI from the top of the repository, so that is the
/// base: of the one that holds the current directory, or else that directory. Built-in packs and those from
/// git have bases of their own, and the log carries the text of each pack that is not in the repository.
class SarifPlaces {
 public:
  SarifPlaces();

  /// Each gives a `physicalLocation`.
  Json of_span(const SourceSpan& span);
  Json of_file(const std::filesystem::path& path);

  /// A run's `originalUriBaseIds` and `artifacts`, for the places that were given out.
  const Json& bases() const { return bases_; }
  Json artifacts() const;

 private:
  Json artifact_of_source(const SourceFile& file);
  Json artifact_at(const std::filesystem::path& path);

  std::filesystem::path root_;
  Json bases_ = Json::object();
  std::map<std::shared_ptr<const SourceFile>, Json> known_;
  /// By URI.
  std::map<std::string, Json> carried_;
};

}  // namespace graft
