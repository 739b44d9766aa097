#pragma once

/// How Python calls a C++ function: its arguments, its errors, the GIL and Ctrl-C.

#include <unistd.h>

#include <chrono>

#include "python/objects.hpp"

namespace echofield::python {

/// The class of Python's InputError.
inline PyObject* input_error = nullptr;

/// Python ends a daemon thread that asks for the GIL during its exit by unwinding it, which aborts
/// in a destructor. Such a thread sleeps here instead.
struct WithoutGil {
  PyThreadState* state = PyEval_SaveThread();
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { take_back(); }

  void take_back() const {
    try {
      PyEval_RestoreThread(state);
    } catch (...) {
      for (;;) pause();
    }
  }
};

template <class Work>
auto briefly(const Work& work) {
  const WithoutGil released;
  return work();
}

/// Now and then the work takes the GIL back, to run Python's signal handlers.
template <class Work>
auto interruptibly(const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kBetweenChecks(100);
  WithoutGil released;
  const auto check = [&released, next = Clock::now() + kBetweenChecks, kBetweenChecks]() mutable {
    if (Clock::now() < next) return;
    released.take_back();
    const bool is_raised = PyErr_CheckSignals() != 0;
    released.state = PyEval_SaveThread();
    if (is_raised) throw Raised{};
    next = Clock::now() + kBetweenChecks;
  };
  struct Restored {
    std::function<void()> before;
    ~Restored() { cancel_check() = std::move(before); }
  } const restored{std::exchange(cancel_check(), check)};
  return work();
}

template <class Result, class... Parameters>
PyObject* call(Result (*function)(Parameters...), PyObject* arguments) {
  const auto raise = [](PyObject* kind, const std::exception& error) {
    PyErr_SetObject(kind, to_python(std::string(error.what())).get());
  };
  try {
    auto values = from_python<std::tuple<std::remove_cvref_t<Parameters>...>>(arguments);
    if constexpr (std::same_as<Result, Object>) {
      return std::apply(function, std::move(values)).release();
    } else {
      return to_python(std::apply(function, std::move(values))).release();
    }
  } catch (const Raised&) {
    return nullptr;
  } catch (const InputError& error) {
    raise(input_error, error);
  } catch (const std::out_of_range& error) {
    raise(PyExc_IndexError, error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    raise(PyExc_RuntimeError, error);
  }
  return nullptr;
}

/// An entry of the module's table, with positional arguments.
template <auto Function>
constexpr PyMethodDef method(const char* name) {
  return {name, [](PyObject*, PyObject* arguments) { return call(Function, arguments); },
          METH_VARARGS, nullptr};
}

}  // namespace echofield::python
