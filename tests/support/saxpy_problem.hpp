#pragma once

#include "device/compiler.hpp"
#include "io/files.hpp"
#include "support/support.hpp"
#include "user/t1/operation.hpp"

namespace tilewright::test {

/// The example's T1 file, for a test to change. Its parameters are BLOCK and ITEMS.
class SaxpyProblem : public testing::Test {
 protected:
  void SetUp() override { write_source(read_file(TILEWRIGHT_SOURCE_DIR "/examples/saxpy.cu")); }

  static void write_source(const std::string& text) { replace_file(scratch() / "saxpy.cu", text); }
  void save() const { replace_file(scratch() / "p.json", one_line(document)); }
  UserKernel load(const Shape& size = {}) const {
    return UserKernel(T1File(document, scratch() / "p.json"), size);
  }
  static Config usual(const UserKernel& user) { return default_config(user, user.problem(), {}); }

  /// Compiles the default configuration, with those values changed.
  Cubin compiled(const decltype(Config::values)& values = {}) const {
    const UserKernel user = load();
    Config config = usual(user);
    for (const auto& [name, value] : values) config.values[name] = value;
    return compile(user.kernel_file().source(config), 90);
  }

  /// The numbers of a lone argument with these keys.
  std::vector<double> filled(const char* keys) {
    kernel["Arguments"] = {{{"MemoryType", "Vector"}, {"Size", 3}}};
    kernel["Arguments"][0].update(Json::parse(keys));
    const Argument argument = load().arguments().at(0);
    const Memory memory = argument.fill.make(argument.elements);
    std::vector<double> numbers;
    for (std::size_t at = 0; at < argument.bytes(); at += argument.type.bytes)
      numbers.push_back(argument.type.load(memory.get() + at));
    return numbers;
  }

  Json document = Json::parse(read_file(TILEWRIGHT_SOURCE_DIR "/examples/saxpy.json"));
  Json& space = document["ConfigurationSpace"];
  Json& kernel = document["KernelSpecification"];
};

}  // namespace tilewright::test
