// The library, for the Python package. Arrays cross as bytes, so no version of NumPy is built in.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>

#include <cstring>
#include <future>

#include "workflows/library/echofield.hpp"

namespace py = pybind11;
using namespace echofield;

namespace {

using Array = std::pair<std::vector<std::int64_t>, py::bytes>;

template <class T>
std::vector<T> values_of(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

py::tuple python_of(const NdArray& array) {
  return py::make_tuple(array.shape,
                        py::bytearray(reinterpret_cast<const char*>(array.values.data()),
                                      array.values.size() * sizeof(float)));
}

py::list python_of(const std::vector<NdArray>& arrays) {
  py::list all;
  for (const NdArray& array : arrays) all.append(python_of(array));
  return all;
}

/// As bytes, since a file's name in one need not be UTF-8.
py::list python_of(const Warnings& warnings) {
  py::list all;
  for (const std::string& warning : warnings) all.append(py::bytes(warning));
  return all;
}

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

/// The main thread has another do the work, so that it can run Python's signal handlers.
template <class Work>
auto interruptibly(const Work& work) {
  const py::module_ threading = py::module_::import("threading");
  if (!threading.attr("current_thread")().is(threading.attr("main_thread")())) return briefly(work);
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
    throw py::error_already_set();
  }
  return result.get();
}

void bind_responses(py::module_& module) {
  py::class_<Responses>(module, "Responses")
      .def("rendered_as", &Responses::rendered_as, py::call_guard<WithoutGil>())
      .def("size", &Responses::size, py::call_guard<WithoutGil>())
      .def("job", &Responses::job)
      .def("warnings", [](const Responses& responses) { return python_of(responses.warnings()); })
      .def("at",
           [](const Responses& responses, std::int64_t row) {
             const ImpulseResponse at = briefly([&] { return responses.at(row); });
             return py::make_tuple(python_of(at.rir), at.sample_rate, at.scene,
                                   std::array{at.source, at.receiver, at.orientation},
                                   std::array{at.t30, at.edt, at.c50, at.drr});
           })
      .def(py::pickle([](const Responses& responses) { return py::bytes(responses.to_bytes()); },
                      [](const py::bytes& bytes) { return Responses::from_bytes(bytes); }));
  module.def("resolve", [](const std::string& job, bool is_text, const Changes& changes) {
    return resolve_job({job, is_text, changes});
  });
  module.def("simulate", [](const std::string& job, bool is_text, const Changes& changes) {
    return interruptibly([&] { return Responses::simulate({job, is_text, changes}); });
  });
  module.def("open", [](const std::string& folder) {
    return briefly([&] { return Responses::open(folder); });
  });
}

py::tuple predict_maps(const py::kwargs& given) {
  const auto get = [&]<class T>(const char* key, T& value) { value = given[key].cast<T>(); };
  MapRequest request;
  request.room = given["room"].cast<std::string>();
  request.triangles = values_of<std::array<Xyz, 3>>(given["triangles"].cast<std::string>());
  for (const std::string& rir : given["rirs"].cast<std::vector<std::string>>())
    request.rirs.push_back(values_of<float>(rir));
  get("units", request.units);
  get("up", request.up);
  get("exclude", request.exclude);
  get("scale", request.plan_scale);
  get("ceiling", request.plan_ceiling);
  get("source", request.source);
  get("receivers", request.receivers);
  get("sample_rate", request.sample_rate);
  get("height", request.height);
  get("beam", request.beam_deg);
  get("model", request.model);
  const Maps maps = interruptibly([&] { return predict(request); });
  py::dict figures;
  for (const auto& [name, array] : maps.figures) figures[name.c_str()] = python_of(array);
  return py::make_tuple(maps.x, maps.y, maps.height, figures, python_of(maps.network_inputs),
                        python_of(maps.warnings));
}

void bind_estimates(py::module_& module) {
  module.def("predict", predict_maps);
  module.def("analyze", [](std::string_view samples, double sample_rate) {
    const Figures figures =
        briefly([&] { return analyze(values_of<float>(samples), sample_rate); });
    return py::make_tuple(std::map<std::string, Octaves>(figures.begin(), figures.end()),
                          python_of(figures.warnings));
  });
  module.def("localize", [](std::string_view left, std::string_view right, int sample_rate,
                            const std::string& model) {
    const Position position = briefly([&] {
      return localize(values_of<float>(left), values_of<float>(right), sample_rate, model);
    });
    return py::make_tuple(position.found, position.expected_error,
                          python_of(position.network_inputs), python_of(position.warnings));
  });
  module.def("run_network", [](const std::string& model, const std::vector<Array>& arrays) {
    std::vector<NdArray> inputs;
    inputs.reserve(arrays.size());
    for (const auto& [shape, bytes] : arrays) inputs.push_back({shape, values_of<float>(bytes)});
    return python_of(briefly([&] { return run_network(model, inputs); }));
  });
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_exception<InputError>(module, "InputError", PyExc_ValueError);
  module.def("version", version);
  bind_responses(module);
  bind_estimates(module);
}
