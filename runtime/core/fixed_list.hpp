#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace tilewright {

/// A list that never allocates, for what is built on every call or pipeline step. Making or copying
/// one costs only what it holds, so its capacity may be generous. Going past that, or past its last
/// item, throws std::out_of_range.
template <class T, int Capacity>
class FixedList {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  FixedList() {}  // NOLINT(modernize-use-equals-default): `= default` lets `{}` zero the storage.
  FixedList(std::initializer_list<T> items) {
    for (const T& item : items) push_back(item);
  }
  FixedList(const FixedList& other) noexcept { *this = other; }
  FixedList& operator=(const FixedList& other) noexcept {
    if (this == &other) return *this;
    std::uninitialized_copy(other.begin(), other.end(), begin());
    size_ = other.size_;
    return *this;
  }

  void push_back(const T& item) {
    if (size_ == Capacity) throw std::out_of_range("a fixed list is full");
    std::construct_at(begin() + size_++, item);
  }
  void clear() { size_ = 0; }

  int size() const { return size_; }
  T& operator[](int index) { return begin()[checked(index)]; }
  const T& operator[](int index) const { return begin()[checked(index)]; }
  T* begin() { return reinterpret_cast<T*>(storage_); }
  T* end() { return begin() + size_; }
  const T* begin() const { return reinterpret_cast<const T*>(storage_); }
  const T* end() const { return begin() + size_; }

 private:
  int checked(int index) const {
    if (index < 0 || index >= size_) throw std::out_of_range("a fixed list has no such item");
    return index;
  }

  alignas(T) std::byte storage_[Capacity * sizeof(T)];
  int size_ = 0;
};

}  // namespace tilewright
