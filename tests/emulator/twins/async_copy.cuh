// A copy may land at any time between its start and the wait for it. So its place holds NaN from
// the start, and the data only from the wait.
#pragma once

struct PendingCopy {
  void* to;
  const void* from;
  int bytes;
  int valid;
  unsigned group;
};

struct CopyQueue {
  static constexpr unsigned room = 1024;
  PendingCopy copies[room];
  unsigned first;
  unsigned end;
  unsigned groups;
};

inline CopyQueue copy_queues[256];

template <int Bytes>
void cp_async(void* shared, const void* global, int valid = Bytes) {
  CopyQueue& queue = copy_queues[threadIdx.x];
  if (reinterpret_cast<unsigned long>(shared) % Bytes != 0 ||
      reinterpret_cast<unsigned long>(global) % Bytes != 0 || queue.end - queue.first == queue.room)
    __builtin_trap();
  __builtin_memset(shared, 0xff, Bytes);
  queue.copies[queue.end++ % queue.room] = {shared, global, Bytes, valid, queue.groups};
}

inline void cp_async_commit() { ++copy_queues[threadIdx.x].groups; }

template <int Latest>
void cp_async_wait() {
  CopyQueue& queue = copy_queues[threadIdx.x];
  for (; queue.first != queue.end; ++queue.first) {
    const PendingCopy& copy = queue.copies[queue.first % queue.room];
    if (copy.group + Latest >= queue.groups) return;
    __builtin_memset(copy.to, 0, copy.bytes);
    if (copy.valid == 0) continue;
    // compute-sanitizer counts a partial copy as a read of its whole size, and so does this.
    (void)static_cast<const volatile char*>(copy.from)[copy.bytes - 1];
    __builtin_memcpy(copy.to, copy.from, copy.valid);
  }
}
