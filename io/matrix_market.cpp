#include "io/matrix_market.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <cmath>

#include "io/gzip.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr std::size_t largest_file = 2 * gib;
constexpr std::int64_t largest_count = INT_MAX;
constexpr std::string_view blanks = " \t\r\v\f";

/// Reads a text line by line and word by word, and tracks the line number for errors.
class Scanner {
 public:
  Scanner(std::string_view text, const std::string& name) : rest_(text), name_(name) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw InputError(
        fmt::format("{}, line {}: {}", name_, std::max<std::int64_t>(number_, 1), fault));
  }

  /// Passes over blank lines, and comments unless they are wanted. False at the end.
  bool next_line(bool comments_too = false) {
    while (!rest_.empty()) {
      line_ = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(rest_.size(), line_.size() + 1));
      ++number_;
      skip_blanks();
      if (!line_.empty() && (comments_too || line_[0] != '%')) return true;
    }
    line_ = {};
    return false;
  }

  /// Consumes the next word, and returns it in lower case. `what` names it in errors.
  std::string word(std::string_view what) {
    if (line_.empty()) refuse(fmt::format("{} is missing", what));
    std::string text(line_.substr(0, line_.find_first_of(blanks)));
    line_.remove_prefix(text.size());
    skip_blanks();
    for (char& letter : text) letter = std::tolower(static_cast<unsigned char>(letter));
    return text;
  }

  std::int64_t whole(std::string_view what, std::int64_t least, std::int64_t most) {
    const std::string text = word(what);
    std::int64_t value = 0;
    if (read_number(text, value) != std::errc{} || value < least || value > most) {
      refuse(fmt::format("{} is {}, and must be a whole number from {} to {}", what, quoted(text),
                         least, most));
    }
    return value;
  }

  double real() {
    const std::string written = word("the value");
    std::string text = written;
    std::ranges::replace(text, 'd', 'e');  // Fortran's exponent.
    double value = 0;
    const std::errc error = read_number(text, value);
    if (error == std::errc::invalid_argument)
      refuse(quoted(written) + " is not a number such as -1.5e3");
    if (error == std::errc{}) return value;
    const bool tiny = text.find("e-") != std::string::npos;
    if (!tiny) refuse(quoted(written) + " is beyond the range of a double");
    return 0;
  }

  void end_line() {
    if (line_.empty() || line_[0] == '%') return;
    refuse(fmt::format("{} is one word too many", quoted(word(""))));
  }

  std::string_view line() const { return line_; }
  std::size_t bytes_left() const { return rest_.size(); }

  static std::string quoted(std::string_view text) {
    std::string shown(text.substr(0, 32));
    std::ranges::replace_if(
        shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return fmt::format("'{}{}'", shown, shown.size() < text.size() ? "..." : "");
  }

 private:
  void skip_blanks() {
    line_.remove_prefix(std::min(line_.size(), line_.find_first_not_of(blanks)));
  }

  std::string_view rest_;
  std::string_view line_;
  std::int64_t number_ = 0;
  const std::string& name_;
};

struct Banner {
  bool array = false;
  bool pattern = false;
  bool integer = false;
  int mirror = 0;  ///< 1 if symmetric, -1 if skew-symmetric, and 0 if general.
};

Banner read_banner(Scanner& scanner) {
  const std::string mark = scanner.next_line(true) ? scanner.word("") : "";
  if (mark != "%%matrixmarket" && mark != "%matrixmarket")
    scanner.refuse("a Matrix Market file is plain text that starts with %%MatrixMarket");
  if (scanner.line().find('\r') < scanner.line().find_last_not_of(blanks))
    scanner.refuse("its lines end in CR alone: save it with LF or CRLF");

  const auto one_of = [&](std::string_view what, std::string_view choices) {
    std::string word = scanner.word(what);
    if (word == "complex") scanner.refuse("the matrix is complex, and only real ones are read");
    if (std::ranges::count(split(choices, ','), word) == 0)
      scanner.refuse(fmt::format("{} is {}: use {}", what, Scanner::quoted(word), choices));
    return word;
  };
  one_of("the object", "matrix");
  const std::string format = one_of("the format", "coordinate, array");
  const std::string field = one_of("the field", "real, double, integer, unsigned-integer, pattern");
  const std::string symmetry =
      one_of("the symmetry", "general, symmetric, skew-symmetric, hermitian");
  if (format == "array" && field == "pattern") scanner.refuse("an array cannot be a pattern");

  Banner banner = {format == "array", field == "pattern", field.ends_with("integer")};
  if (symmetry != "general") banner.mirror = symmetry == "skew-symmetric" ? -1 : 1;
  return banner;
}

/// Sets the matrix's sides, and returns how many entries follow.
std::int64_t read_sizes(Scanner& scanner, const Banner& banner, MarketMatrix& matrix) {
  if (!scanner.next_line()) scanner.refuse("the file ends before the line with its sizes");
  const std::int64_t rows = matrix.rows = scanner.whole("the number of rows", 0, largest_count);
  const std::int64_t cols = matrix.cols = scanner.whole("the number of columns", 0, largest_count);
  if (banner.mirror != 0 && rows != cols)
    scanner.refuse(fmt::format("a matrix of {}x{} cannot be symmetric", rows, cols));
  const std::int64_t stored = banner.mirror == 0 ? rows * cols : rows * (rows + banner.mirror) / 2;
  const std::int64_t count =
      banner.array ? stored : scanner.whole("the number of entries", 0, largest_count);
  scanner.end_line();
  return count;
}

/// A file that says it is symmetric and stores the whole matrix is mislabelled, and mirroring would
/// double it. Each entry off the diagonal is followed by its mirror image in `entries`.
void require_one_triangle(const std::vector<SparseEntry>& entries, const Scanner& scanner) {
  using Stored = std::tuple<std::int64_t, std::int64_t, double>;
  std::vector<Stored> above;
  std::vector<Stored> below;  // As their mirror images.
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].row == entries[i].col) continue;
    const bool is_above = entries[i].row < entries[i].col;
    const auto& [row, col, value] = entries[is_above ? i : i + 1];
    if (value != 0) (is_above ? above : below).emplace_back(row, col, value);
    ++i;
  }
  if (above.empty() || above.size() != below.size()) return;
  std::ranges::sort(above);
  std::ranges::sort(below);
  if (above != below) return;
  scanner.refuse(
      fmt::format("the file stores both ({0}, {1}) and ({1}, {0}), and every other such pair, "
                  "which its symmetry would add "
                  "up: store one triangle, or write 'general' in the first line",
                  std::get<0>(above[0]) + 1, std::get<1>(above[0]) + 1));
}

}  // namespace

MarketMatrix parse_matrix_market(std::string_view text, const std::string& name) {
  Scanner scanner(text, name);
  const Banner banner = read_banner(scanner);
  MarketMatrix matrix;
  const std::int64_t count = read_sizes(scanner, banner, matrix);
  matrix.entries.reserve(std::min<std::size_t>(count, scanner.bytes_left() / 4));

  // An array goes down each column, from the top or from where its stored half starts.
  const auto first_row = [&](std::int64_t col) {
    return banner.mirror == 0 ? 0 : col + (banner.mirror < 0 ? 1 : 0);
  };
  SparseEntry entry = {first_row(0) - 1, 0, 1};
  for (std::int64_t done = 0; done < count; ++done) {
    if (!scanner.next_line())
      scanner.refuse(fmt::format("the file ends after {} of its {} entries", done, count));
    if (!banner.array) {
      entry.row = scanner.whole("the row", 1, matrix.rows) - 1;
      entry.col = scanner.whole("the column", 1, matrix.cols) - 1;
    } else if (++entry.row == matrix.rows) {
      entry.row = first_row(++entry.col);
    }
    if (!banner.pattern) entry.value = scanner.real();
    if (banner.integer && entry.value != std::floor(entry.value))
      scanner.refuse(fmt::format("{} is not an integer, as the first line promises", entry.value));
    scanner.end_line();
    matrix.entries.push_back(entry);
    if (banner.mirror != 0 && entry.row != entry.col)
      matrix.entries.push_back({entry.col, entry.row, banner.mirror * entry.value});
  }
  if (scanner.next_line())
    scanner.refuse(fmt::format("it is past the {} entries that the sizes promise", count));
  if (banner.mirror != 0 && !banner.array) require_one_triangle(matrix.entries, scanner);
  return matrix;
}

MarketMatrix read_matrix_market(const std::filesystem::path& path) {
  return parse_matrix_market(read_unpacked(path, largest_file), path.string());
}

std::string matrix_market_text(std::int64_t rows, std::int64_t cols,
                               std::span<const double> column_major) {
  std::string text = fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", rows, cols);
  for (const double value : column_major) fmt::format_to(std::back_inserter(text), "{}\n", value);
  return text;
}

}  // namespace tilewright
