#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>
#include <typeinfo>

#include "tilewright/error.hpp"

namespace tilewright {

/// A kernel's parameter struct, such as TransposeParams. It opts in with a member type `IsParams`.
template <class T>
concept ParamsStruct = requires {
  typename T::IsParams;
};

/// Holds any kernel's parameter struct, like a std::any that never allocates. It converts from and
/// to that struct implicitly, so a variant's callbacks simply take a const reference to their own
/// struct. Converting to another struct than the one held throws Error.
class KernelParams {
 public:
  template <ParamsStruct Params>
  KernelParams(const Params& params)  // NOLINT(google-explicit-constructor)
      : type_(&typeid(Params)) {
    static_assert(std::is_trivially_copyable_v<Params> && sizeof(Params) <= sizeof(bytes_));
    new (bytes_.data()) Params(params);
  }

  template <ParamsStruct Params>
  operator const Params&() const {  // NOLINT(google-explicit-constructor)
    if (*type_ != typeid(Params)) throw Error("a variant was given another kernel's parameters");
    return *std::launder(reinterpret_cast<const Params*>(bytes_.data()));
  }

  /// The struct and the unused bytes behind it. A launch copies only as many as its kernel takes.
  const auto& bytes() const { return bytes_; }

 private:
  alignas(16) std::array<std::byte, 1536> bytes_{};
  const std::type_info* type_;
};

}  // namespace tilewright
