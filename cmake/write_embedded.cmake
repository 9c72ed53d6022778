# Run by tilewright_embed at build time.
set(members "")
foreach(file IN LISTS FILES)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(RELATIVE_PATH name ${ROOT} ${file})
  string(APPEND members "      {\"${name}\", \"${escaped}\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"device/kernel_source.hpp\"

namespace tilewright {

const SourceFiles& ${FUNCTION}() {
  static const SourceFiles files = {
${members}  };
  return files;
}

}  // namespace tilewright
")
