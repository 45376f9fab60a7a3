#pragma once

// Protobuf 22 moved its logging to Abseil and renamed the methods of its error collector. No spelling suits
// both it and Debian 12's 21, so this is the one place that tells them apart.

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/common.h>

#if GOOGLE_PROTOBUF_VERSION >= 4022000

#include <absl/log/globals.h>

#include <mutex>

namespace graft {

using ProtobufText = absl::string_view;
using ProtobufErrorCollector = google::protobuf::io::ErrorCollector;

/// While one lives, protobuf does not log the problems that graft reports itself. The level belongs to the
/// whole process, so the last silencer of any thread restores it.
class ProtobufLogSilencer {
 public:
  ProtobufLogSilencer() {
    const std::scoped_lock lock(mutex);
    if (living++ > 0) return;
    level_before = absl::MinLogLevel();
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  }
  ~ProtobufLogSilencer() {
    const std::scoped_lock lock(mutex);
    if (--living == 0) absl::SetMinLogLevel(level_before);
  }
  ProtobufLogSilencer(const ProtobufLogSilencer&) = delete;
  ProtobufLogSilencer& operator=(const ProtobufLogSilencer&) = delete;

 private:
  static inline std::mutex mutex;
  static inline int living = 0;
  static inline absl::LogSeverityAtLeast level_before;
};

}  // namespace graft

#else

#include <google/protobuf/stubs/logging.h>

#include <string>

namespace graft {

using ProtobufText = const std::string&;
using ProtobufLogSilencer = google::protobuf::LogSilencer;

class ProtobufErrorCollector : public google::protobuf::io::ErrorCollector {
 public:
  virtual void RecordError(int line, int column, ProtobufText message) = 0;
  virtual void RecordWarning(int line, int column, ProtobufText message) = 0;

  void AddError(int line, int column, ProtobufText message) final { RecordError(line, column, message); }
  void AddWarning(int line, int column, ProtobufText message) final { RecordWarning(line, column, message); }
};

}  // namespace graft

#endif
