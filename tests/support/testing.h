#pragma once

#define DOCTEST_CONFIG_SUPER_FAST_ASSERTS
#include <doctest/doctest.h>

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace graft::testing {

std::filesystem::path source_path(std::string_view relative);
std::filesystem::path build_path(std::string_view relative);

/// A fresh directory, removed with all in it at the end of the test.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }
  /// Makes the directories on the way, and returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;
  std::string read(std::string_view name) const;

 private:
  std::filesystem::path path_;
};

struct Finished {
  /// 128 plus the signal, if one ended the program.
  int exit_code;
  std::string out;
  std::string err;
};

Finished run_program(const std::vector<std::string>& command, std::string_view input = {});
Finished run_graft(std::vector<std::string> arguments, std::string_view input = {});

/// The Error that `body` throws, as a terminal shows it; "no error" if it throws none.
std::string error_of(const std::function<void()>& body);

/// `CHECK(text == Has{"part"})` shows both texts when it fails.
struct Has {
  std::string part;
  friend bool operator==(const std::string& text, const Has& has) {
    return text.find(has.part) != std::string::npos;
  }
  friend std::ostream& operator<<(std::ostream& out, const Has& has) {
    return out << "text with: " << has.part;
  }
};

}  // namespace graft::testing
