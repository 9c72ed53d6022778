// How a program's parameters are found and replaced, and which files count as its own.
#include "io/files.hpp"
#include "support/support.hpp"
#include "user/program/build_cache.hpp"
#include "user/program/nvcc_flags.hpp"
#include "user/program/patch.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;
using test::HasSubstr;
using test::refusal;
using test::scratch;
using testing::ElementsAre;

const Selection n_is_8 = {.values = {{"N", {std::int64_t{8}}}}};
const Config config = {"app", {{"N", std::int64_t{8}}}};

std::string with_n_as_8(const std::string& text) {
  Sources sources;
  sources.texts["/app.cu"] = text;
  return edited(text, Parameters(sources, n_is_8).edits(config, LineNumbers::shifted)["/app.cu"]);
}

TEST(ProgramParameters, EachFormOfDefinitionIsReplaced) {
  // @ stands for the value.
  for (const std::string form :
       {"#define N @", "// old\r#define N @\rint a;\r", "  #  define\tN\t@  // rows\r\n",
        "#define N \\\r\n  @ /* x */\n", "\xEF\xBB\xBF#define N @\n",
        "#ifndef N\n#define N @\n#endif\n", "const int N = @;", "int const N=@;",
        "static constexpr std::size_t N{@};", "constexpr auto N(@);",
        "const unsigned M = f(1, 2), N = @, K = 3;", "const int a[] = {1, 2}, N = @;",
        "const int M = pick<1, 2>::value, N = @;", "void f() { if (x) { const uint N = @; } }",
        "template <class T> struct S { static const int N = @; };", "enum : int { M, N = @, K };",
        "run([] { constexpr int N = @; });", "__device__ const __align__(4) int N = @;",
        "char quote = '\"'; long big = 1'000; const int N = @;"}) {
    const auto with = [&](const char* value) {
      return std::string(form).replace(form.find('@'), 1, value);
    };
    EXPECT_EQ(with_n_as_8(with("32")), with("8"));
    EXPECT_EQ(with_n_as_8(with("(2 * max<int, int>(a, b))")), with("8"));
  }
  EXPECT_EQ(with_n_as_8("#define N\n"), "#define N 8\n");
  EXPECT_EQ(with_n_as_8("#define N 1+1\nconst int M = 2;\nvoid f() { const int N = 1 + 1; }"),
            "#define N 8\nconst int M = 2;\nvoid f() { const int N = 8; }");
}

TEST(ProgramParameters, AnExpressionInAMacroGetsParenthesesAndATypeDoesNot) {
  Sources sources;
  const std::string text = sources.texts["/app.cu"] = "#define N (8+8)\n";
  for (const auto& [value, body] : {std::pair{"12+12", "(12+12)"},
                                    {"1<<4", "(1<<4)"},
                                    {"float*", "float*"},
                                    {"Tile<A+1>", "Tile<A+1>"},
                                    {"unsigned int", "unsigned int"}}) {
    const Config with_value = {"", {{"N", value}}};
    EXPECT_EQ(
        edited(text,
               Parameters(sources, n_is_8).edits(with_value, LineNumbers::shifted)["/app.cu"]),
        "#define N " + std::string(body) + "\n");
  }
}

TEST(ProgramParameters, CommentsStringsAndDeadCodeAreLeftAlone) {
  for (const std::string other :
       {"// const int N = 1;\n", "// a comment \\\n#define N 1\n", "/* #define N 1\n*/\n",
        "puts(\"\\\" const int N = 1;\");\n", "auto s = R\"x(\n)\"\n#define N 1\n)x\";\n",
        "#if 0\n#if A\n#endif\n#define N 1\ndon't\n#endif\n", "const int NN = 1, M = N;\n",
        "template <const int N = 1> void f();\n", "void f(const int N = 1);\n",
        "bool b = M == N; if constexpr (N == 1) {}\n", "#include <a//N.h>\n"})
    EXPECT_EQ(with_n_as_8(other + "const int N = 32;"), other + "const int N = 8;");
  EXPECT_EQ(with_n_as_8("#if 0\n#define N 1\n#else\n#define N 2\n#endif"),
            "#if 0\n#define N 1\n#else\n#define N 8\n#endif");
}

TEST(ProgramParameters, ANameThatIsOnlyUsedIsDefinedInFront) {
  EXPECT_EQ(with_n_as_8("\xEF\xBB\xBFint a[N];\r\n"),
            "\xEF\xBB\xBF#undef N\r\n#define N 8\r\nint a[N];\r\n");
}

TEST(ProgramParameters, AnUnclearNameIsRefusedWithItsPlaces) {
  const auto why = [](const char* text) { return refusal([&] { with_n_as_8(text); }); };
  EXPECT_THAT(why("#if A\n#define N 1\n#else\n#define N 2\n#endif"),
              HasSubstr("1 at /app.cu:2, 2 at /app.cu:4"));
  EXPECT_THAT(why("// N\nputs(\"N\");"), HasSubstr("N occurs nowhere"));
  for (const char* text : {"\nint N = 4;", "\n#define N(x) x", "\ntemplate <int N> void f();"})
    EXPECT_THAT(why(text), HasSubstr("declared at /app.cu:2, but not as a constant"));
}

TEST(ProgramParameters, SourceThatIsCutShortDoesNoHarm) {
  const std::string whole =
      "#define M \"a\\\n\"\nenum { N = 1 }; /* c */ R\"(x)\" template <int> const int K{2}, N(1);";
  int found = 0;
  for (std::size_t length = 0; length <= whole.size(); ++length) {
    const std::string text = whole.substr(0, length);
    for (const Definition& one : find_mentions(text, "N").definitions) {
      EXPECT_LE(one.value.data() + one.value.size(), text.data() + text.size());
      ++found;
    }
  }
  EXPECT_GT(found, 0);
}

TEST(ProgramPatch, BothPatchAndGitApplyIt) {
  const std::string gap(10, '\n');
  for (const std::string& text :
       {std::string("const int N = 1;"), std::string("int a[N];\r\nint b;\r\n"),
        std::string("\xEF\xBB\xBFint a[N];\n"),
        "#define N \\\n 1 + \\\n 1\n" + gap + "#define N 1 + 1\n\n",
        gap + "{ const int N = 1; } { const int N = 1; }\n#define N 1\n\nconst int N = 1;\nlast"}) {
    Sources sources;
    const fs::path path = scratch() / "my src/app.cu";
    sources.texts[path] = text;
    const Edits edits = Parameters(sources, n_is_8).edits(config, LineNumbers::shifted);
    replace_file(scratch() / "diff", unified_diff(sources.texts, edits, scratch()));
    for (const char* command : {"patch --binary -F0 -p1 < diff", "GIT_DIR=none git apply diff"}) {
      replace_file(path, text);
      EXPECT_EQ(test::shell(command).status, 0) << command << text;
      EXPECT_EQ(read_file(path), with_n_as_8(text));
    }
  }
}

TEST(ProgramSources, HeadersAndNamedInputsAreFound) {
  replace_file(scratch() / "src/app.cu",
               "#include \"../a.h\"\n#include <b.h>\n#include <vector>\n// #include \"c.h\"\n"
               "#define IMPL \"d.cuh\"\nauto f = \"frames/%d.pgm\", g = \".\", h = \"src\";");
  for (const char* name :
       {"a.h", "inc/b.h", "src/c.h", "src/d.cuh", "frames/1.pgm", "in.bin", "other.bin"})
    replace_file(scratch() / name, "");
  const Spec spec = {.base = scratch(),
                     .sources = {scratch() / "src/app.cu"},
                     .nvcc_flags = "-I inc",
                     .arguments = {"--input=in.bin"}};
  const Sources sources = read_sources(spec);
  const auto names = [](const auto& by_path) {
    std::vector<std::string> all;
    all.reserve(by_path.size());
    for (const auto& [path, rest] : by_path) all.push_back(path.lexically_relative(scratch()));
    return all;
  };
  EXPECT_THAT(names(sources.texts), ElementsAre("a.h", "inc/b.h", "src/app.cu", "src/d.cuh"));
  EXPECT_THAT(names(sources.others.items()), ElementsAre("frames", "frames/1.pgm", "in.bin"));

  replace_file(scratch() / "inc/b.h", "int b;");
  EXPECT_NE(read_sources(spec).hash, sources.hash);
  replace_file(scratch() / "in.bin", "more");
  EXPECT_NE(read_sources(spec).stamp, sources.stamp);
}

TEST(ProgramSources, AHeaderWithAnAbsolutePathCannotHoldAParameter) {
  replace_file(scratch() / "n.h", "#define N 1");
  replace_file(scratch() / "app.cu", "#include \"" + (scratch() / "n.h").string() + "\"");
  const Sources sources = read_sources({.base = scratch(), .sources = {scratch() / "app.cu"}});
  EXPECT_THAT(refusal([&] { Parameters(sources, n_is_8); }),
              HasSubstr("include it by a relative path"));
}

TEST(ProgramSources, AFolderThatIsTooLargeToCopyIsRefused) {
  replace_file(scratch() / "app/data.bin", "");
  fs::resize_file(scratch() / "app/data.bin", 3 * gib);
  EXPECT_THAT(refusal([] { read_sources({.folder = scratch() / "app"}); }), HasSubstr("too large"));
}

TEST(ProgramSources, FlagsAreSplitAsAShellWouldWithNothingExpanded) {
  const std::vector<std::string> flags =
      split_words(R"(-Ia -I 'b c' --include-path=d,e -Xcompiler -Wall,-If -D"X=$y" g\ h)");
  EXPECT_THAT(option_values(flags, {"-I", "--include-path"}),
              ElementsAre("a", "b c", "d", "e", "f"));
  EXPECT_THAT(std::vector(flags.end() - 2, flags.end()), ElementsAre("-DX=$y", "g h"));
  EXPECT_THAT(refusal([] { split_words("-I'a"); }), HasSubstr("is not closed"));
}

TEST(ProgramBuilds, TheOldestAreRemovedAndFailuresLeaveNothing) {
  setenv("XDG_CACHE_HOME", scratch().c_str(), 1);
  const auto make = [](const fs::path& folder) { replace_file(folder / "app", "12345"); };
  const fs::path old = cached_build("old", make);
  const fs::path recent = cached_build("recent", make);
  EXPECT_EQ(cached_build("old", [](const fs::path&) { FAIL(); }), old);
  fs::last_write_time(old, fs::last_write_time(old) - std::chrono::years(1));
  prune_builds(gib);
  EXPECT_TRUE(fs::exists(old));
  prune_builds(9);
  EXPECT_FALSE(fs::exists(old));
  EXPECT_TRUE(fs::exists(recent));

  fs::path failed;
  refusal([&] {
    cached_build("failed", [&](const fs::path& folder) {
      failed = folder;
      throw InputError("no");
    });
  });
  EXPECT_FALSE(fs::exists(failed));
}

}  // namespace
}  // namespace tilewright::program
