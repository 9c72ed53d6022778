#pragma once

namespace tilewright {

/// An NVTX push/pop range in the domain `tilewright`. It costs next to nothing unless a profiler is
/// attached.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();
};

}  // namespace tilewright
