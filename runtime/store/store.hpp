// `best.json`: one device's winners. docs/best.schema.json describes the file.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/gpu_monitor.hpp"
#include "device/kernel_source.hpp"
#include "runtime/core/fingerprint.hpp"
#include "runtime/core/kernel_record.hpp"
#include "runtime/core/kernel_stats.hpp"
#include "runtime/core/metrics.hpp"
#include "runtime/core/timing.hpp"

namespace tilewright {

struct StoredDevice {
  std::string name;
  std::string architecture;
  std::string driver;
  std::string toolkit;

  static StoredDevice of(const DeviceInfo& device);
};

struct Ceiling {
  std::string name{};
  double time_ms = 0;
};

/// The winner for one problem and limit.
struct Entry {
  Problem problem{};
  Config config{};
  Timing timing{};
  std::size_t peak_bytes = 0;
  Ceiling ceiling{};
  std::string source_hash{};
  std::string toolchain{};
  Cache cache = Cache::cold;
  std::optional<Conditions> conditions{};
  std::optional<Dimensions> dimensions{};       ///< These three are for a user's own kernel.
  std::map<std::string, std::string> macros{};  ///< Beside its parameters.
  std::string reference{};
  /// If another library won, the fastest of Tilewright's own variants. There is at most one.
  std::vector<Entry> own{};
  bool reused = false;  ///< The latest tuning of its problem did not measure this time anew.
  std::optional<Fingerprint> fingerprint{};  ///< Of a built-in.
  Metrics metrics{};

  // The rest is for a user's own kernel too.
  std::optional<KernelRecord> kernel{};
  bool ragged = false;            ///< It has passed at sizes that no tile divides.
  std::vector<Shape> wrong_at{};  ///< Other sizes, at which it was seen to be wrong.
  bool default_rejected = false;  ///< Then the default is no safe fallback for other sizes.
  bool superseded = false;        ///< An edited version of its kernel has been tuned since.

  std::vector<KernelStats> kernels{};  ///< What a program launched. Only a program has any.
};

struct Store {
  StoredDevice device;
  std::vector<Entry> entries{};
};

/// A damaged file, or one of a later format, is an InputError that names `origin`.
Store parse_store(std::string_view text, const std::string& origin);
std::string to_json_text(const Store& store);

/// Takes the file, or its folder.
Store load_store(const std::filesystem::path& path);

/// The device's folder in the user's store.
std::filesystem::path default_folder(const DeviceInfo& device);

/// The folder's `best.json`, or an empty store. Another device's is an InputError.
Store load_own_store(const std::filesystem::path& folder, const DeviceInfo& device);

/// Changes the folder's `best.json`, atomically and under a lock. It is written only if `change`
/// has changed an entry.
void update_store(const std::filesystem::path& folder, const DeviceInfo& device,
                  const std::function<void(std::vector<Entry>&)>& change);

}  // namespace tilewright
