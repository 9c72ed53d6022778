#pragma once

#include <stdexcept>

namespace tilewright {

/// The base of everything that Tilewright throws. `what()` is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or a file is wrong, or the memory limit is too small for any plan. No output has
/// been touched.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The device or the host had no room.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace tilewright
