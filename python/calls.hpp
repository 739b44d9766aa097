#pragma once

/// How Python calls a C++ function: its arguments, its errors, the GIL and Ctrl-C.

#include <unistd.h>

#include <future>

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
  ~WithoutGil() {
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

inline bool is_main_thread() {
  const Object threading(PyImport_ImportModule("threading"));
  const auto call = [&](const char* name) {
    return Object(PyObject_CallMethod(threading.get(), name, nullptr));
  };
  return call("current_thread").get() == call("main_thread").get();
}

/// The main thread has another do the work, so that it can run Python's signal handlers.
template <class Work>
auto interruptibly(const Work& work) {
  if (!is_main_thread()) return briefly(work);
  std::atomic<bool> cancelled = false;
  auto result = std::async(std::launch::async, [&] {
    cancel_flag() = &cancelled;
    return work();
  });
  while (briefly([&] { return result.wait_for(std::chrono::milliseconds(50)); }) !=
         std::future_status::ready) {
    if (PyErr_CheckSignals() == 0) continue;
    cancelled = true;
    briefly([&] { result.wait(); });
    throw Raised{};
  }
  return result.get();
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
