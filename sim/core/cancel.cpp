#include "sim/core/cancel.hpp"

namespace echofield {

const std::atomic<bool>*& cancel_flag() {
  thread_local const std::atomic<bool>* flag = nullptr;
  return flag;
}

std::function<void()>& cancel_check() {
  thread_local std::function<void()> check;
  return check;
}

}  // namespace echofield
