#include "cli/matrix_flags.hpp"

#include <fmt/format.h>

#include "kernels/solve/lu/files.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

std::vector<Option> MatrixFlags::factor_options() {
  return {{"--factors", &table, "For solve: a Matrix Market file with both factors in one table"},
          {"--form", &form, "What that table holds: lu (the default) or zollenkopf"},
          {"--lower", &lower, "For solve: a Matrix Market file with the factor L"},
          {"--upper", &upper, "For solve: a Matrix Market file with the factor U"}};
}

void MatrixFlags::add_to(Command& command) {
  command.options.push_back(
      {"--matrix", &matrix, "For solve: a Matrix Market file. Default: a generated network"});
  command.add(factor_options());
}

std::vector<std::string> MatrixFlags::words() const {
  MatrixFlags copy = *this;
  Command command;
  copy.add_to(command);
  std::vector<std::string> all;
  for (const Option& option : command.options) {
    if (const Text& text = *std::get<Text*>(option.target))
      all.push_back(option.name + "=" + *text);
  }
  return all;
}

sparse::System MatrixFlags::read() const {
  const int ways = (matrix ? 1 : 0) + (table ? 1 : 0) + (lower || upper ? 1 : 0);
  if (ways != 1 || lower.has_value() != upper.has_value())
    throw InputError("give one of a matrix, --factors, or both --lower and --upper");
  if (form && !table) throw InputError("--form is for --factors alone: leave it out");
  if (form && form != "lu" && form != "zollenkopf")
    throw InputError(fmt::format("'{}' is no form of a table: use lu or zollenkopf", *form));
  return sparse::read_system(
      {matrix, table, form == "zollenkopf" ? TableForm::zollenkopf : TableForm::lu, lower, upper});
}

}  // namespace tilewright
