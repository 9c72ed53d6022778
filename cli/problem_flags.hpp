// The flags that name an operation and its problems.
#pragma once

#include <memory>

#include "cli/flags.hpp"
#include "cli/matrix_flags.hpp"
#include "cli/program_flags.hpp"

namespace tilewright {

class UserKernel;

/// The user's own function for `map`, and what it is tuned on.
struct FunctionFlags {
  Text file;
  std::vector<std::string> arguments;
  Text sample;

  void add_to(Command& command);
  bool given() const { return file || !arguments.empty() || sample; }
  std::unique_ptr<MatrixOperation> load(int capability) const;
};

struct ProblemFlags {
  Text op;
  std::vector<std::string> shapes;
  std::vector<std::string> axes;
  std::vector<std::string> dtypes;
  Text data;
  std::vector<std::string> limits;
  bool unchecked = false;  ///< Only `tune` and its workers take this one.

  FunctionFlags function;
  MatrixFlags matrix;
  ProgramFlags program;

  void add_to(Command& command);
  bool given() const { return describes_data() || program.given(); }
  Option unchecked_option();
  const Operation& operation(const DeviceInfo& device) const;
  bool names_program() const { return op && program.is_named_by(*op); }
  /// Throws InputError if any flag is not for a program.
  program::Spec program_spec() const;
  /// Null unless `op` names a T1 file.
  const UserKernel* user_kernel() const;
  /// The arguments with which `tilewright-worker` loads the same operation.
  std::vector<std::string> worker_words() const;
  /// A user's kernel is a separate operation at each size, so this returns flags for each shape.
  std::vector<ProblemFlags> by_operation() const;
  /// One for each type, shape and limit. Without `--data`, a limit or a stream count means pinned
  /// host data.
  std::vector<Problem> problems(const DeviceInfo& device, const Selection& selection = {}) const;
  Problem only_problem(const DeviceInfo& device, const Selection& selection = {}) const;

 private:
  bool describes_data() const;
  bool names_t1_file() const;
  std::vector<int> axis_list() const;
  /// For `permute`: the matrix, if that shape's axes merge into a transpose. The library runs such
  /// a call as one, so it is tuned as one.
  std::optional<Shape> as_matrix(const Shape& shape) const;
  /// Returns one empty shape if none was given.
  std::vector<Shape> shape_list(std::size_t sides) const;

  mutable std::shared_ptr<Operation> own_operation_;
};

}  // namespace tilewright
