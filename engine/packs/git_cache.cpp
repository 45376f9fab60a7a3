#include "engine/packs/git_cache.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "engine/base/atomic_file.h"
#include "engine/base/error.h"
#include "engine/base/error_context.h"
#include "engine/base/file.h"
#include "engine/base/hash.h"
#include "engine/base/limits.h"
#include "engine/base/platform.h"
#include "engine/base/text.h"

namespace graft {
namespace {

constexpr size_t sha1_digits = 40;
constexpr size_t sha256_digits = 64;

std::optional<std::filesystem::path> cache_root_if_any() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return std::filesystem::absolute(cache) / "graft/git";
  const char* home = std::getenv("HOME");
  if (home == nullptr || *home == '\0') return std::nullopt;
  return std::filesystem::absolute(home) / ".cache/graft/git";
}

std::filesystem::path cache_root() {
  if (const std::optional<std::filesystem::path> root = cache_root_if_any()) return *root;
  throw Error("there is no place to cache packs from git", "set XDG_CACHE_HOME or HOME");
}

/// The user's own, so that credentials and proxies work, but pointing at no repository: graft may run in a
/// hook.
std::vector<std::string> git_environment(const std::string& object_format) {
  const std::vector<std::string> dropped = {
      "GIT_DIR",         "GIT_WORK_TREE",        "GIT_INDEX_FILE",      "GIT_COMMON_DIR",
      "GIT_NAMESPACE",   "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_TERMINAL_PROMPT",
      "GIT_DEFAULT_HASH"};
  std::vector<std::string> environment = {"GIT_TERMINAL_PROMPT=0", "GIT_DEFAULT_HASH=" + object_format};
  for (char** entry = environment_variables(); *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::count(dropped, text.substr(0, text.find('='))) == 0) environment.emplace_back(text);
  }
  return environment;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// A bare repository that lasts for one fetch. Nothing is checked out, so no hook or filter runs.
class ScratchRepository {
 public:
  explicit ScratchRepository(const std::filesystem::path& parent) {
    std::error_code ignored;
    std::filesystem::create_directories(parent, ignored);
    std::string name = parent / "fetch-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr)
      fail("cannot write to the cache {}: {}", parent.string(), std::strerror(errno));
    path_ = name;
  }
  ~ScratchRepository() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchRepository(const ScratchRepository&) = delete;
  ScratchRepository& operator=(const ScratchRepository&) = delete;

  std::string fetch(const std::string& url, const std::string& revision) {
    const auto fetch_alone = [&] {
      return run({"fetch", "--quiet", "--depth=1", "--no-tags", "--", url, revision});
    };
    begin("sha1");
    bool is_fetched = fetch_alone();
    // Both ends must have one object format. Asking first would cost every SHA-1 repository a connection.
    if (!is_fetched && has_sha256_objects(url)) {
      begin("sha256");
      is_fetched = fetch_alone();
    }
    std::string name = "FETCH_HEAD";
    // A server need not hand out a commit by its name, and never does by an abbreviation.
    if (!is_fetched) {
      require({"fetch", "--quiet", "--update-head-ok", "--", url, "+refs/heads/*:refs/heads/*",
               "+refs/tags/*:refs/tags/*"});
      name = revision;
    }
    if (!run({"rev-parse", "--verify", "--end-of-options", name + "^{commit}"}))
      fail("there is no revision '{}'", revision);
    return std::string(trimmed(read_file(path_ / "out").bytes));
  }

  std::vector<std::string> tags(const std::string& url) {
    constexpr std::string_view folder = "\trefs/tags/";
    begin("sha1");
    require({"ls-remote", "--tags", "--refs", "--", url});
    std::vector<std::string> names;
    for (const std::string& line : split(read_file(path_ / "out").bytes, '\n')) {
      if (const size_t start = line.find(folder); start != std::string::npos)
        names.push_back(line.substr(start + folder.size()));
    }
    return names;
  }

  /// The directory appears whole or not at all.
  void export_yaml_files(const std::string& commit, const std::filesystem::path& checkout) {
    require({"ls-tree", "-r", "-z", "--long", commit});
    const std::vector<Blob> blobs = yaml_blobs(read_file(path_ / "out").bytes);
    std::string request;
    for (const Blob& blob : blobs) request += blob.id + "\n";
    require({"cat-file", "--batch"}, request);
    const FileContent answer = read_file(path_ / "out");
    std::string_view rest = answer.bytes;
    std::filesystem::create_directory(path_ / "files");
    for (const Blob& blob : blobs) {
      rest.remove_prefix(rest.find('\n') + 1);
      if (rest.size() <= blob.size) fail("git did not give all of {}", blob.path.string());
      std::filesystem::create_directories((path_ / "files" / blob.path).parent_path());
      write_file(path_ / "files" / blob.path, rest.substr(0, blob.size));
      rest.remove_prefix(blob.size + 1);
    }
    std::error_code problem;
    std::filesystem::rename(path_ / "files", checkout, problem);
    // Another run may have been quicker, with the same files.
    if (problem && !std::filesystem::is_directory(checkout))
      fail("cannot write {}: {}", checkout.string(), problem.message());
  }

 private:
  struct Blob {
    std::string id;
    size_t size = 0;
    std::filesystem::path path;
  };

  void begin(std::string object_format) {
    object_format_ = std::move(object_format);
    std::filesystem::remove_all(path_ / "git");
    require({"init", "--quiet", "--bare", "--template="});
  }

  bool has_sha256_objects(const std::string& url) {
    require({"ls-remote", "--", url});
    return read_file(path_ / "out").bytes.find('\t') == sha256_digits;
  }

  /// Regular files only: a link could point out of the repository.
  static std::vector<Blob> yaml_blobs(std::string_view listing) {
    std::vector<Blob> blobs;
    size_t total = 0;
    for (const std::string& entry : split(listing, '\0')) {
      Blob blob{.id = "", .path = entry.substr(entry.find('\t') + 1)};
      std::string mode;
      std::string type;
      std::istringstream(entry) >> mode >> type >> blob.id >> blob.size;
      const bool stays_inside = blob.path.is_relative() && std::ranges::count(blob.path, "..") == 0;
      if (!mode.starts_with("100") || !stays_inside || !has_yaml_extension(blob.path)) continue;
      total += blob.size;
      if (total > limits::repository_bytes)
        fail("its YAML files come to more than {}", byte_count(limits::repository_bytes));
      blobs.push_back(std::move(blob));
    }
    return blobs;
  }

  void require(const std::vector<std::string>& arguments, std::string_view input = {}) {
    if (run(arguments, input)) return;
    const std::string complaint(trimmed(read_file(path_ / "err").bytes));
    fail("git says \"{}\"", complaint.substr(0, complaint.find('\n')));
  }

  bool run(const std::vector<std::string>& arguments, std::string_view input = {}) {
    std::vector<std::string> command = {"git", "--git-dir=" + (path_ / "git").string(),
                                        "-c",  "protocol.ext.allow=never",
                                        "-c",  "core.hooksPath=/dev/null",
                                        "-c",  "maintenance.auto=false",
                                        "-c",  "http.lowSpeedLimit=1",
                                        "-c",  "http.lowSpeedTime=60"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    std::vector<std::string> environment = git_environment(object_format_);
    write_file(path_ / "in", input);
    posix_spawn_file_actions_t streams;
    ::posix_spawn_file_actions_init(&streams);
    ::posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, (path_ / "in").c_str(), O_RDONLY, 0);
    ::posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, (path_ / "out").c_str(),
                                       O_WRONLY | O_CREAT | O_TRUNC, 0600);
    ::posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, (path_ / "err").c_str(),
                                       O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    const int problem = ::posix_spawnp(&child, "git", &streams, nullptr, null_terminated(command).data(),
                                       null_terminated(environment).data());
    ::posix_spawn_file_actions_destroy(&streams);
    if (problem != 0) throw Error(fmt::format("cannot run git: {}", std::strerror(problem)), "install git");
    int status = -1;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return status == 0;
  }

  std::filesystem::path path_;
  std::string object_format_;
};

}  // namespace

void check_git_url(const std::string& url) {
  const std::vector<std::string> schemes = {"https", "http", "ssh", "git", "file"};
  const size_t colon = url.find(':');
  const std::string_view after = colon < url.find('/') ? std::string_view(url).substr(colon + 1) : "";
  const bool runs_helper = after.starts_with(':') || (after.starts_with("//") &&
                                                      std::ranges::count(schemes, url.substr(0, colon)) == 0);
  const bool is_option = url.starts_with('-') || after.starts_with("//-") || after.starts_with('-');
  if (url.empty() || runs_helper || is_option || printable(url) != url) {
    throw Error(fmt::format("'{}' is not a git URL that a pack may use", url),
                "use https://, ssh://, user@host:path, file:// or a path");
  }
}

void check_git_revision(const std::string& revision) {
  const auto is_allowed = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 ||
           std::string_view("._/+-@").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (revision.find_first_not_of("-+") != 0 || !std::ranges::all_of(revision, is_allowed) ||
      revision.find("..") != std::string::npos) {
    throw Error(fmt::format("'{}' is not a git revision", revision), "give a tag, a branch or a commit");
  }
}

bool is_full_commit(std::string_view revision) {
  return (revision.size() == sha1_digits || revision.size() == sha256_digits) &&
         revision.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_git_path(const std::string& url) { return url.find(':') >= url.find('/'); }

std::string git_address(const std::string& url, const std::filesystem::path& base) {
  return is_git_path(url) ? std::filesystem::absolute(base / url).lexically_normal().string() : url;
}

std::string git_repository(const std::string& url, const std::filesystem::path& base) {
  constexpr std::string_view local = "file://";
  std::string address = url.starts_with("file:///") ? url.substr(local.size()) : url;
  const bool is_path = is_git_path(address);
  if (is_path) {
    std::error_code problem;
    const std::filesystem::path path = std::filesystem::absolute(base / address);
    const std::filesystem::path real = std::filesystem::weakly_canonical(path, problem);
    address = problem ? path.lexically_normal() : real;
  }
  while (address.ends_with('/')) address.pop_back();
  // A server takes x and x.git for one repository, but on a disk they may be two.
  const std::string_view ending = is_path ? "/.git" : ".git";
  if (address.ends_with(ending)) address.resize(address.size() - ending.size());
  return address;
}

std::vector<std::string> git_tags(const std::string& url, const std::filesystem::path& base) {
  return in_context("cannot list the tags of " + url,
                    [&] { return ScratchRepository(cache_root()).tags(git_address(url, base)); });
}

GitOrigin fetch_from_git(GitOrigin origin, const std::filesystem::path& base) {
  const std::string url = git_address(origin.url, base);
  const std::filesystem::path cache = cache_root() / sha256(url).substr(0, 16);
  if (origin.commit.empty() && is_full_commit(origin.revision)) origin.commit = origin.revision;
  if (origin.commit.empty() || !std::filesystem::is_directory(cache / origin.commit)) {
    try {
      ScratchRepository repository(cache);
      origin.commit = repository.fetch(url, origin.commit.empty() ? origin.revision : origin.commit);
      if (!std::filesystem::is_directory(cache / origin.commit))
        repository.export_yaml_files(origin.commit, cache / origin.commit);
    } catch (const Error& error) {
      throw error.within("cannot fetch " + origin.url);
    }
  }
  origin.checkout = cache / origin.commit;
  return origin;
}

std::optional<std::filesystem::path> git_cache_holding(const std::filesystem::path& file) {
  const std::optional<std::filesystem::path> root = cache_root_if_any();
  if (!root || !file.lexically_normal().string().starts_with((*root / "").lexically_normal().string()))
    return std::nullopt;
  return root->lexically_normal();
}

}  // namespace graft
