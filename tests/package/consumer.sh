# shellcheck shell=bash
# What the tests of installing share. They take their commands and CMake code from the manual.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
trap 'echo "FAILED: $BASH_COMMAND"' ERR
cd "$scratch" || exit
# ccache follows XDG_CACHE_HOME too, and with an empty cache it would compile everything again.
mkdir cache
if objects=$(ccache --get-config cache_dir 2>/dev/null) && [[ -d $objects ]]; then
  ln -s "$objects" cache/ccache
fi
export TILEWRIGHT_STORE=$scratch/store XDG_CACHE_HOME=$scratch/cache

# block LANGUAGE WORDS: the first such code block on installing that holds the words.
block() {
  awk -v fence='```'"$1" -v words="$2" '
    $0 == "```" && inside && index(text, words) { printf "%s", text; found = 1; exit }
    /^```/ { inside = $0 == fence; text = ""; next }
    { text = text $0 "\n" }
    END { exit !found }' "$root/docs/install.md"
}

# run_consumer EXAMPLE [CMAKE ARGS], where consumer/CMakeLists.txt has been written.
run_consumer() {
  cp "$1" consumer/main.cpp
  cmake -S consumer -B consumer/build -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON --no-warn-unused-cli "${@:2}"
  cmake --build consumer/build --parallel "$(nproc)"
  consumer/build/app
}
