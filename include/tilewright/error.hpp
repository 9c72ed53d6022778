#pragma once

#include <stdexcept>

namespace tilewright {

/// The base of everything that Tilewright throws. `what()` is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or a file is wrong. No output has been touched.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The device, the host or the memory limit had no room.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace tilewright
