#pragma once

#include <pthread.h>

#include <memory>
#include <mutex>

namespace echofield {

/// One mutex for each `Tag`. A forked process starts with it free.
template <class Tag>
std::recursive_mutex& global_mutex() {
  static std::recursive_mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { std::construct_at(&mutex); });
  return mutex;
}

}  // namespace echofield
