// How the outcome of a tuning changes the entries of `best.json`.
#pragma once

#include "tuner/journal.hpp"
#include "tuner/outcome.hpp"

namespace tilewright {

class StoreUpdate {
 public:
  /// The references must outlive it. `limited` is the outcome's problem with its default limit.
  StoreUpdate(const Operation& operation, const Problem& limited, const DeviceInfo& device,
              const Outcome& outcome)
      : operation_(operation), limited_(limited), device_(device), outcome_(outcome) {}

  /// Returns the earlier entry if that is kept in place of the outcome's winner.
  std::optional<Entry> update(std::vector<Entry>& entries, const Journal& journal) const;

 private:
  Entry entry_for(const Evaluation& evaluation) const;
  Entry winner() const;
  const Evaluation* evaluation_of(const Entry& old) const;
  bool is_vendor_library(const Entry& entry) const {
    return operation_.is_vendor_library(entry.config);
  }
  bool stays(const Entry& old, const Entry& fresh) const;
  Entry merge(const Entry& old, const Entry& fresh) const;
  bool is_disproved(const Entry& old) const;
  void update_relatives(std::vector<Entry>& entries, const Journal& journal) const;

  const Operation& operation_;
  const Problem& limited_;
  const DeviceInfo& device_;
  const Outcome& outcome_;
};

}  // namespace tilewright
