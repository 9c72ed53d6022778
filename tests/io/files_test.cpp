#include "io/files.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "io/draft_file.hpp"
#include "io/temporary_folder.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;

TEST(Files, AWriteThatRunsOutOfRoomLeavesTheOldFileAndNoOther) {
  const fs::path file = scratch() / "new folder" / "file";
  replace_file(file, "old");

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny = {4, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const std::string message = refusal<Error>([&] { replace_file(file, "much too long"); });
  setrlimit(RLIMIT_FSIZE, &usual);

  EXPECT_THAT(message, HasSubstr(file.string()));
  EXPECT_EQ(read_file(file), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(file.parent_path()), {}), 1);
}

TEST(Files, ReplacingThroughALinkKeepsTheLink) {
  replace_file(scratch() / "real", "old");
  fs::create_symlink("real", scratch() / "link");
  replace_file(scratch() / "link", "new");
  EXPECT_EQ(read_file(scratch() / "real"), "new");
}

TEST(Files, TheDraftOfAPrivateFileIsNeverOpenToOthers) {
  const fs::path file = scratch() / "private";
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  replace_file(file, "old");
  fs::permissions(file, owner_only);

  const fs::path name = TemporaryFile::name_beside(file);
  DraftFile draft(file, 8, name);
  EXPECT_EQ(fs::status(name).permissions(), owner_only);
  draft.publish();
  EXPECT_EQ(fs::status(file).permissions(), owner_only);
  EXPECT_EQ(fs::file_size(file), 8);
}

TEST(Files, StandardOutputThatIsAppendedToAFileKeepsWhatThatHeld) {
  replace_file(scratch() / "all", "old\n");
  const Descriptor file(open((scratch() / "all").c_str(), O_WRONLY | O_APPEND));
  replace_file("/dev/fd/" + std::to_string(file.get()), "new\n");
  EXPECT_EQ(read_file(scratch() / "all"), "old\nnew\n");
}

TEST(Files, ALineAfterATornOneStandsAlone) {
  replace_file(scratch() / "log", "whole\nto");
  append_line(scratch() / "log", "next");
  append_line(scratch() / "log", "last");
  EXPECT_EQ(read_file(scratch() / "log"), "whole\nto\nnext\nlast\n");
}

TEST(Files, AnUnreadableFileIsNamedWithTheCause) {
  EXPECT_THAT(refusal([] { read_file(scratch() / "absent"); }), HasSubstr("absent: No such file"));
}

TEST(Files, AMissingFolderForTemporaryFilesIsBlamedOnTmpdir) {
  const fs::path missing = scratch() / "missing";
  const fs::path before = fs::temp_directory_path();
  setenv("TMPDIR", missing.c_str(), 1);
  EXPECT_THAT(refusal<Error>([] { const TemporaryFolder folder("tilewright-unused-"); }),
              HasSubstr("TMPDIR"));
  setenv("TMPDIR", before.c_str(), 1);
}

}  // namespace
}  // namespace tilewright::test
