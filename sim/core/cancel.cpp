#include "sim/core/cancel.hpp"

namespace echofield {

const std::atomic<bool>*& cancel_flag() {
  thread_local const std::atomic<bool>* flag = nullptr;
  return flag;
}

}  // namespace echofield
