// The module tilewright._core: errors, contexts, arrays and options.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include <array>

#include "device/device_info.hpp"
#include "device/device_scope.hpp"
#include "io/files.hpp"
#include "io/folders.hpp"
#include "io/memory_file.hpp"
#include "io/output_path.hpp"
#include "python/bindings/array.hpp"
#include "python/bindings/bind.hpp"
#include "tilewright/error.hpp"

namespace tilewright::bindings {
namespace {

/// The library's messages advise the command's flags, and Python has keywords for them.
std::string in_python_terms(std::string message) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> terms = {{
      {"--device cpu", "device=\"cpu\""},
      {"--device", "device"},
      {"--memory-limit", "memory_limit"},
      {"--timeout", "timeout"},
      {"--unchecked", "unchecked=True"},
      {"`buffers`, or set `unchecked`", "`outputs` or return them, or pass unchecked=True"},
      {" a FillType such as Random", " other values than zeros"},
      {": without one, use --dry-run or --replay", ""},
      {" (--arg)", ""},
  }};
  for (const auto& [flag, keyword] : terms) {
    // A longer option that starts alike, such as --device-debug, is the compiler's.
    const std::size_t at = message.find(flag);
    if (at != std::string::npos && message[at + flag.size()] != '-')
      message.replace(at, flag.size(), keyword);
  }
  return message;
}

/// `type` is a Python exception.
template <class Thrown>
void translate(nb::handle type) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* raised) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Thrown& error) {
          const nb::object message = text_of(in_python_terms(error.what()));
          PyErr_SetObject(static_cast<PyObject*>(raised), message.ptr());
        }
      },
      type.inc_ref().ptr());
}

// The translator that is registered last is tried first.
void bind_errors() {
  const nb::module_ errors = nb::module_::import_("tilewright._errors");
  translate<Error>(errors.attr("Error"));
  translate<InputError>(errors.attr("InputError"));
  translate<OutOfMemory>(errors.attr("OutOfMemory"));
}

void bind_context(nb::module_& module) {
  const auto without_gil = nb::call_guard<nb::gil_scoped_release>();
  nb::class_<Context>(module, "Context")
      .def(
          "__init__",
          [](Context* self, int device, std::size_t memory_limit) {
            new (self) Context({.device = device, .memory_limit = memory_limit});
          },
          without_gil)
      .def_prop_ro("device_name", &Context::device_name)
      .def("release_memory", &Context::release_memory, without_gil);
  module.attr("CPU") = cpu_device;
  module.def("gpu_count", &gpu_count, without_gil);
  module.def("current_gpu", &current_gpu);
  module.def("parse_device", &parse_device);
  module.def("stop_openmp_threads", [] { omp_pause_resource_all(omp_pause_soft); });
}

void bind_array(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def(nb::init<nb::handle>(), nb::arg().none())
      .def_prop_ro("address",
                   [](const Array& array) { return reinterpret_cast<std::uintptr_t>(array.data); })
      .def_prop_ro("shape", [](const Array& array) { return nb::tuple(nb::cast(array.shape)); })
      .def_prop_ro("strides", [](const Array& array) { return nb::tuple(nb::cast(array.strides)); })
      .def_prop_ro("is_dense", &Array::is_dense)
      .def_ro("element_bytes", &Array::element_bytes)
      .def_ro("kind", &Array::kind)
      .def_ro("gpu", &Array::gpu)
      .def_rw("writable", &Array::writable)
      .def("require_writable", &Array::require_writable);
  module.def("set_libraries", &set_libraries);
  nb::class_<MemoryFile>(module, "MemoryFile")
      .def("__init__",
           [](MemoryFile* self, const Array& dense) {
             new (self) MemoryFile({static_cast<const char*>(dense.data), dense.bytes()});
           })
      .def_prop_ro("path", &MemoryFile::path);
}

void bind_options(nb::module_& module) {
  nb::class_<TuneOptions>(module, "TuneOptions")
      .def(nb::init())
      .def_rw("max_evaluations", &TuneOptions::max_evaluations)
      .def_rw("time_budget", &TuneOptions::time_budget)
      .def_rw("timeout", &TuneOptions::timeout)
      .def_rw("fresh", &TuneOptions::fresh)
      .def_rw("unchecked", &TuneOptions::unchecked);
  module.def("parse_bytes", &parse_bytes);
  module.def("parse_seconds", &parse_seconds);
  module.def("format_milliseconds", &format_milliseconds);
  module.def("write_report", [](const nb::bytes& path, const std::string& html) {
    require_replaceable(path.c_str());
    replace_file(path.c_str(), html);
  });
  module.def("cache_folder", [] { return nb::bytes(cache_folder().c_str()); });
}

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // Contexts and loaded kernels are meant to last until the exit.
  module.attr("VERSION") = TILEWRIGHT_VERSION;
  bind_errors();
  bind_context(module);
  bind_array(module);
  bind_options(module);
  bind_builtins(module);
  bind_map(module);
  bind_solve(module);
  bind_callables(module);
  bind_kernels(module);
  bind_launcher(module);
}

}  // namespace tilewright::bindings
