// `map`, for element types that are known only at run time.
#include <fmt/format.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "device/user_source.hpp"
#include "kernels/map/detail/operation.hpp"
#include "python/bindings/bind.hpp"
#include "python/bindings/call.hpp"
#include "runtime/runtime.hpp"
#include "tilewright/error.hpp"

namespace tilewright::bindings {
namespace {

/// `descr` is a type as the header of a `.npy` file spells it. That has no bfloat16, so a plain one
/// is known by its name.
ElementLayout layout_named(const std::string& descr, const std::string& owner) {
  if (descr == "bfloat16") return {owner, {{FieldKind::bfloat16, {0, 2}}}};
  const NpyType type = parse_npy_type(descr);
  if (type.big_endian) {
    throw InputError(fmt::format(
        "{} is big-endian: convert it with a.astype(a.dtype.newbyteorder('<'))", owner));
  }
  return layout_of(type, owner);
}

class CompiledMap {
 public:
  CompiledMap(Context& context, const nb::bytes& source, const nb::bytes& path) {
    const MapFunction text = {{source.c_str(), source.size()}, path.c_str()};
    const int capability = detail::Runtime::of(context).device().info().capability;
    run_interruptibly(
        [&] { operation_ = std::make_shared<MapOperation>(check_function(text, capability)); });
  }

  const MapSignature& signature() const { return function().signature; }

  /// NumPy's name for the result's type, or nothing if that is a struct.
  std::string result_type() const {
    const MapType& out = signature().out;
    if (out.kind != 'V') return describe(out);
    const auto& fields = function().out.fields;
    if (out.bytes != 2 || fields.size() != 1) return "";
    if (fields[0].kind == FieldKind::bfloat16) return "bfloat16";
    return fields[0].kind == FieldKind::floating ? "float16" : "";
  }

  /// The types must have the sizes of the function's.
  void require_types(const std::string& in, const std::string& out) const {
    for (const std::optional<std::string>& fault :
         {mismatch(layout_named(in, "the input"), function().in),
          mismatch(function().out, layout_named(out, "the output"))}) {
      if (!fault) continue;
      throw InputError(
          fmt::format("the arrays do not suit the function {}: {}: make the two types agree",
                      function().name, *fault));
    }
  }

  /// The arrays are dense, and have as many elements of the function's types.
  void run(Context& context, const Array& in, const Array& out, const MapArguments& scalars) const {
    Arguments arguments = operation_->arguments_over(
        in.data, out.data, static_cast<Index>(in.bytes()) / signature().in.bytes);
    arguments.scalars = function().scalars(scalars);
    const auto bytes_of = [](const Array& array) {
      return row_of_bytes(static_cast<std::byte*>(array.data), array.bytes());
    };
    if (overlap(bytes_of(in), bytes_of(out), 1))
      throw InputError("the output overlaps the input: give it memory of its own");
    detail::Runtime& runtime = detail::Runtime::of(context);
    operation_->require_runnable(runtime.device().info());
    run_on({&in, &out}, [&](OptionalStream stream) {
      runtime.watch(operation_);
      runtime.run(*operation_, function().name, arguments, stream);
    });
  }

 private:
  const CheckedFunction& function() const { return operation_->function(); }

  std::shared_ptr<const MapOperation> operation_;
};

}  // namespace

void bind_map(nb::module_& module) {
  nb::class_<CompiledMap>(module, "CompiledMap")
      .def(nb::init<Context&, const nb::bytes&, const nb::bytes&>())
      .def_prop_ro("in_bytes", [](const CompiledMap& map) { return map.signature().in.bytes; })
      .def_prop_ro("out_bytes", [](const CompiledMap& map) { return map.signature().out.bytes; })
      .def_prop_ro("result_type", &CompiledMap::result_type)
      .def("require_types", &CompiledMap::require_types)
      .def("run", &CompiledMap::run);
  module.def("hash_with_headers", [](const nb::bytes& source, const nb::bytes& path) {
    return source_hash(user_source({source.c_str(), source.size()}, path.c_str()).files);
  });
  module.def("read_source", [](const nb::bytes& path) {
    const std::string text = read_function(path.c_str()).source;
    return nb::bytes(text.data(), text.size());
  });
}

}  // namespace tilewright::bindings
