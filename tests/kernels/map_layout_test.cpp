// A function's fields against those of files and of the calling program. None of it needs a GPU.
#include <fmt/format.h>

#include <array>
#include <complex>

#include "io/files.hpp"
#include "kernels/map/detail/function.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test {
namespace {

/// It takes and returns `T`.
MapFunction identity(const std::string& declarations) {
  return {declarations + "\n__device__ T map(const T& x, long long) { return x; }"};
}

struct FileCase {
  std::string declarations;
  std::vector<std::string> accepted;
  std::vector<std::pair<std::string, std::string>> refused;  ///< With the cause.
};

const std::string xyz = "[('x', '<f4'), ('y', '<f4'), ('z', '<f4')]";
const std::string zyx = "[('z', '<f4'), ('y', '<f4'), ('x', '<f4')]";

std::vector<FileCase> file_cases() {
  return {
      {"struct T { float x, y, z; };",
       {xyz, "[('a', '<f4'), ('b', '<f4'), ('c', '<f4')]", "[('v', '<f4', (3,))]", "'|V12'"},
       {{zyx, "'x' at byte 0, and the file has it at byte 8"},
        {"[(('title', 'Y'), '<f4'), ('X', '<f4'), ('w', '<f4')]", "'x' at byte 0"},
        {"[('p', " + zyx + ")]", "'x' at byte 0"},
        {"[('x', '<i4'), ('y', '<i4'), ('z', '<i4')]",
         "float32 'x' at byte 0, where the file has int32"},
        {"[('x', '<f4'), ('y', '<f4'), ('', '|V4')]", "where the file has padding"},
        {"[('x', '<f4'), ('y', '>f4'), ('z', '<f4')]", "big-endian"},
        {"'|S12'", "text"},
        {"'<f4'", "elements of 4 bytes"}}},
      {"struct T { float x = 1, y, z; __device__ T(); __device__ ~T() {} };",
       {xyz},
       {{zyx, "'x' at byte 0"}}},
      {"struct T { float r, R; };",
       {"[('r', '<f4'), ('R', '<f4')]"},
       {{"[('R', '<f4'), ('r', '<f4')]", "'r' at byte 0"}}},
      {"struct T { float2 vel, pos; };",
       {"[('vel_x', '<f4'), ('vel_y', '<f4'), ('pos_x', '<f4'), ('pos_y', '<f4')]"},
       {{"[('pos_x', '<f4'), ('pos_y', '<f4'), ('vel_x', '<f4'), ('vel_y', '<f4')]",
         "'vel' at byte 0"}}},
      {"struct T { float3 vel, pos; };",
       {"[('vel', '<f4', (3,)), ('pos', " + xyz + ")]", "[('v', '<f4', (3,)), " + xyz.substr(1)},
       {{"[('pos', '<f4', (3,)), ('vel', '<f4', (3,))]", "'vel' at byte 0"},
        {"[('vel', " + xyz + "), ('pos', " + zyx + ")]", "'x' at byte 12"}}},
      {"struct T { struct { short a; float b; } rows[2][2]; };",
       {"[('r', [('a', '<i2'), ('', '|V2'), ('b', '<f4')], (4,))]"},
       {{"[('r', [('a', '<i2'), ('', '|V2'), ('b', '<f4')], (3,)), ('n', '<i2', 4)]",
         "at byte 28"}}},
      {"struct T { char c; double d; };",
       {"[('c', '|i1'), ('', '|V7'), ('d', '<f8')]",
        "[('c', '|S1'), ('skipped', '|u1', (7,)), ('d', '<f8')]"},
       {{"[('c', '|i1'), ('d', '<f8'), ('', '|V7')]", "'d' at byte 8"},
        {"[('c', '|u1'), ('', '|V7'), ('d', '<f8')]", "uint8"}}},
      {"struct T { float x; char pad[2]; short unused; };", {"[('x', '<f4'), ('', '|V4')]"}, {}},
      {"using T = float2;",
       {"'<c8'", "[('u', '<f4'), ('v', '<f4')]"},
       {{"'<f8'", "float64"}, {"'<i8'", "int64"}, {"[('y', '<f4'), ('x', '<f4')]", "'x'"}}},
      {"using T = double;",
       {"'<f8'", "[('only', '<f8')]"},
       {{"'<c8'", "float32"}, {"[('n', '<i8')]", "int64"}}},
      {"using T = long long;", {"'<i8'", "'<M8[s]'", "'|S8'"}, {{"'<u8'", "uint64"}}},
      {"#include <cuda/std/complex>\nusing T = cuda::std::complex<float>;",
       {"'<c8'"},
       {{"'<f8'", "float64"}, {"[('im', '<f4'), ('re', '<f4')]", "at byte 4"}}},
      {"#include <cuda_bf16.h>\nusing T = __nv_bfloat16;",
       {"'<V2'", "'<u2'"},
       {{"'<f2'", "bfloat16 at byte 0, where the file has float16"}}},
      {"#include <cuda_fp16.h>\nusing T = __half2;",
       {"[('h', '<f2', (2,))]"},
       {{"'<f4'", "float32"}, {"[('h', '<u2', (2,))]", "uint16"}}},
      {"#include <cuda_fp16.h>\nusing T = __half;",
       {"'<f2'"},
       {{"'<V2'", "where the file has V2, which is how NumPy saves bfloat16"}, {"'|V2'", "V2"}}},
      {"#include <cuda_fp16.h>\nstruct T { __half gain; short n; };",
       {"[('gain', '<f2'), ('n', '|V2')]", "'|V4'"},
       {{"[('g', '<V2'), ('n', '<i2')]", "float16 'gain' at byte 0, where the file has V2 'g'"},
        {"[('g', '|V1', (2,)), ('n', '<i2')]", "V1 'g', which is how NumPy saves 8-bit floats"}}},
      {"using T = float;", {"'|V4'"}, {{"[('pair', '<V2', (2,))]", "V2 'pair'"}}},
      {"struct T { int id; float m[2][3]; };",
       {"[('id', '<i4'), ('m', '<f4', (2, 3))]", "[('id', '<i4'), ('m', '<f4', (6,))]",
        "[('id', '<i4'), ('m', '<f4', (1, 2, 3, 1))]", "[('id', '<i4'), ('m', " + xyz + ", 2)]"},
       {{"[('id', '<i4'), ('a', '<f4', (3, 2))]",
         "'m' at byte 4 as 2 rows of 12 bytes, where the file has 'a' as 3 rows of 8"},
        {"[('id', '<i4'), ('m', [('v', '<f4', (2,))], (3,))]", "'m' as 3 rows of 8"}}},
      {"struct T { float m[2][2][4]; };",
       {"[('m', '<f4', (4, 4))]", "[('m', '<f4', (2, 8))]", "[('m', '<f4', (2, 2, 2, 2))]"},
       {{"[('m', '<f4', (2, 4, 2))]", "'m' at byte 0 as 2 rows of 16 bytes"}}},
      {"struct T { float3 v[2]; };",
       {"[('v', '<f4', (2, 3))]"},
       {{"[('v', '<f4', (3, 2))]", "'v' at byte 0 as 2 rows of 12 bytes"}}},
      {"struct T { char names[3][4]; };",
       {"[('names', '|S4', (3,))]", "'|S12'"},
       {{"[('names', '|S3', (4,))]", "'names' as 4 rows of 3"}}},
      {"union T { float m[2][3]; float flat[6]; };", {"[('m', '<f4', (3, 2))]"}, {}},
      {"enum class E : short { a };\nstruct T { bool on; unsigned char n; E e; };",
       {"[('on', '|b1'), ('n', '|b1'), ('e', '<i2')]"},
       {{"[('on', '|u1'), ('n', '|u1'), ('e', '<i2')]", "bool 'on'"},
        {"[('on', '|b1'), ('n', '|u1'), ('e', '<f2')]", "float16"}}},
      {"struct Base { int id; };\nclass T : Base { const T* next; volatile float m_x, m_y; T(int); "
       "};",
       {"[('id', '<i4'), ('', '|V4'), ('next', '<u8'), ('x', '<f4'), ('y', '<f4')]"},
       {{"[('id', '<f4'), ('', '|V4'), ('next', '<u8'), ('x', '<f4'), ('y', '<f4')]", "'id'"},
        {"[('id', '<i4'), ('', '|V4'), ('next', '<u8'), ('y', '<f4'), ('x', '<f4')]", "'m_x'"}}},
      {"union T { struct { float x, y, z; }; int bits[3]; };",
       {xyz, "[('n', '<i4', (3,))]"},
       {{zyx, "'x'"}, {"[('n', '<i2', (6,))]", "int16"}}},
      {"struct T { unsigned low : 4, high : 28; };", {"'<u4'"}, {{"'<f4'", "float32"}}},
  };
}

TEST(MapLayouts, AFilesFieldsAreHeldToTheFunctionsOffsetsTypesAndOrder) {
  for (const auto& [declarations, accepted, refused] : file_cases()) {
    SCOPED_TRACE(declarations);
    const CheckedFunction function = check_function(identity(declarations), 75);
    const auto offer = [&](const std::string& descr) {
      save_npy("in.npy", npy_dictionary(descr, "(0,)"), "");
      function.require_input(NpyFile(scratch() / "in.npy"));
    };
    for (const std::string& descr : accepted) EXPECT_NO_THROW(offer(descr)) << descr;
    for (const auto& bad : refused)
      EXPECT_THAT(refusal([&] { offer(bad.first); }), HasSubstr(bad.second)) << bad.first;
  }
}

TEST(MapLayouts, EveryCommandRefusesAMismatchBeforeItLooksForAGpu) {
  replace_file(scratch() / "f.cu", identity("struct T { float x, y, z; };").source);
  save_npy("xyz.npy", npy_dictionary(xyz, "(1,)"), std::string(12, 0));
  save_npy("zyx.npy", npy_dictionary(zyx, "(1,)"), std::string(12, 0));
  for (const std::string& arguments : std::vector<std::string>{
           "map f.cu zyx.npy out.npy", "map f.cu zyx.npy out.npy --dry-run",
           "map f.cu xyz.npy out.npy --out-dtype \"" + zyx + '"',
           "tune map --function f.cu --sample zyx.npy --dry-run", "tune map --sample zyx.npy"})
    expect_refused("tilewright " + arguments, "has it at byte 8");
  EXPECT_FALSE(std::filesystem::exists(scratch() / "out.npy"));
}

TEST(MapLayouts, AnOutputOfOneHalfIsFloat16AndNeverRawBytes) {
  replace_file(scratch() / "f.cu",
               identity("#include <cuda_fp16.h>\nstruct T { __half h; };").source);
  save_npy("in.npy", npy_dictionary("'<f2'", "(1,)"), std::string(2, 0));
  const std::string command = "tilewright map f.cu in.npy out.npy --device cpu";
  expect_refused(command, "needs an NVIDIA GPU");
  expect_refused(command + " --out-dtype V2", "which is how NumPy saves bfloat16");
}

TEST(MapLayouts, AreFoundForEachArchitectureWhateverTheFunctionCalls) {
  const MapFunction function = {R"(#define value 1
struct P { double d; int n; __device__ P() : d(value), n(2) {} };
__device__ int missing(int);
__global__ void other(int* n) { *n = 1; }
__device__ P map(P p, long long) {
  const int never = sizeof(p) - sizeof(P);
  for (int i = 0; i < never; ++i) p.n = missing(i);
  return p;
})"};
  for (const int capability : {75, 86, 90}) {
    const ElementLayout out = check_function(function, capability).out;
    ASSERT_EQ(out.fields.size(), 2U);
    EXPECT_EQ(out.fields[1].kind, FieldKind::signed_integer);
    EXPECT_EQ(out.fields[1].place, (FieldSpan{8, 4}));
  }
}

/// What the call says on the CPU, where types that suit the function get as far as needing a GPU.
template <class In, class Out = In>
std::string verdict(const std::string& declarations) {
  Context cpu({.device = cpu_device});
  const std::vector<In> in(1);
  std::vector<Out> out(1);
  const MapFunction function = identity(declarations);
  const auto call = [&] { map(cpu, function, in.data(), out.data(), 1); };
  const std::string first = refusal(call);
  EXPECT_EQ(refusal(call), first);
  return first.find("needs an NVIDIA GPU") != std::string::npos ? "suits" : first;
}

TEST(MapLayouts, TheCallersNumbersAreHeldToTheFunctions) {
  EXPECT_EQ(verdict<float>("using T = float;"), "suits");
  EXPECT_THAT((verdict<int, float>("using T = float;")), HasSubstr("where the input has int32"));
  EXPECT_THAT((verdict<float, int>("using T = float;")), HasSubstr("the output has int32"));
  EXPECT_THAT(verdict<unsigned>("using T = int;"), HasSubstr("uint32"));
  EXPECT_EQ(verdict<char>("using T = unsigned char;"), "suits");
  EXPECT_EQ(verdict<std::complex<float>>("using T = float2;"), "suits");
  EXPECT_THAT(verdict<std::complex<float>>("using T = double;"), HasSubstr("float32"));
  EXPECT_THAT(verdict<double>("using T = float2;"), HasSubstr("float64"));
  const std::string half = "#include <cuda_fp16.h>\nusing T = __half;";
  EXPECT_EQ((verdict<Half, std::uint16_t>(half)), "suits");
  EXPECT_THAT(verdict<Bfloat16>(half), HasSubstr("bfloat16"));
}

TEST(MapLayouts, TheCallersStructsAreHeldToTheFunctions) {
  enum class Kind : short { only };
  struct Inner {
    double d;
    bool on;
  };
  struct Nested {
    Kind kind;
    Inner inner[2];
    alignas(16) std::array<float, 2> v;
  };
  const auto nested = [](const char* last) {
    return fmt::format("struct T {{ short k; struct {{ double d; bool on; }} i[2]; {} v[2]; }};",
                       last);
  };
  EXPECT_EQ(verdict<Nested>(nested("alignas(16) float")), "suits");
  EXPECT_THAT(verdict<Nested>(nested("alignas(16) int")), HasSubstr("int32 'v' at byte 48"));
  EXPECT_THAT(verdict<Nested>(nested("alignas(16) float").replace(11, 5, "float")),
              HasSubstr("at byte 0"));

  const std::string point = "struct T { float x, y, z; };";
  EXPECT_EQ((verdict<std::array<float, 3>, std::array<std::byte, 12>>(point)), "suits");
  EXPECT_THAT((verdict<std::array<int, 3>>(point)), HasSubstr("int32"));
  EXPECT_EQ((verdict<std::array<float, 1500>>("struct T { float v[1500]; };")), "suits");
}

TEST(MapLayouts, WhatTheHostCannotLookIntoIsHeldToItsSize) {
  class Closed {
   public:
    float sum() const { return a_ + b_; }

   private:
    float a_ = 1;
    float b_ = 2;
  };
  struct Flags {
    float x;
    unsigned low : 16;
    unsigned high : 16;
  };
  EXPECT_EQ(verdict<Closed>("using T = float2;"), "suits");
  EXPECT_THAT(verdict<Closed>("using T = float;"), HasSubstr("maps 4 bytes"));
  EXPECT_EQ(verdict<Flags>("struct T { float x; unsigned bits; };"), "suits");
  EXPECT_THAT(verdict<Flags>("struct T { int x; unsigned bits; };"), HasSubstr("float32"));
}

}  // namespace
}  // namespace tilewright::test
