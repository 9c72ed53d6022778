#include "user/t1/workload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "device/compiler.hpp"
#include "runtime/core/random_bits.hpp"
#include "runtime/streaming/pcie_ceiling.hpp"
#include "user/streaming/streamed_kernel.hpp"
#include "user/t1/poison.hpp"

namespace tilewright {
namespace {

using Contents = ArgumentBuffers::Contents;

constexpr int disturbed_runs = 6;
constexpr std::int64_t most_flags = 32;
constexpr int most_groups = 8;  // The most groups of dissenting configurations to examine.

Contents first_draw(const std::vector<Argument>& arguments) {
  Contents contents;
  for (const Argument& argument : arguments)
    contents.emplace_back(argument.fill.make(argument.elements));
  return contents;
}

// Scalars keep their values, because they are often sizes.
Contents second_draw(const std::vector<Argument>& arguments, Contents contents) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].fill.is_random() && arguments[i].passing != Argument::Passing::scalar)
      contents[i] = arguments[i].fill.make(arguments[i].elements, 1);
  }
  return contents;
}

/// Perturbs each floating-point number up or down at random, and the opposite way in the next run.
/// A whole number may be an index or a count, so it never shrinks.
Contents disturbed(const std::vector<Argument>& arguments, Contents contents, int run) {
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const Argument& argument = arguments[position];
    const NumberType& type = argument.type;
    if (type.kind != 'f' || argument.passing == Argument::Passing::scalar) continue;
    const double fraction = RoundingAllowance::disturbance(type) * (run % 2 == 0 ? 1 : -1);
    const std::byte* const from = contents[position].get();
    Memory to = allocate_pageable(argument.bytes());
#pragma omp parallel for
    for (std::int64_t i = 0; i < argument.elements * type.lanes; ++i) {
      const double value = type.load(from + i * type.bytes);
      const bool up = (random_bits(position, i) >> (run / 2) & 1) != 0;
      const double change = up ? fraction : -fraction;
      type.store(value * (1 + (value == std::floor(value) ? std::max(0.0, 2 * change) : change)),
                 to.get() + i * type.bytes);
    }
    contents[position] = std::move(to);
  }
  return contents;
}

/// Two results that are each within a tolerance of the truth may differ by twice that.
std::optional<Tolerance> doubled(const std::optional<Tolerance>& given) {
  if (!given) return std::nullopt;
  return Tolerance{2 * given->absolute, 2 * given->relative, given->summed, 2 * given->floor};
}

}  // namespace

UserWorkload::UserWorkload(const UserKernel& kernel, Problem problem, Device& device)
    : kernel_(kernel),
      problem_(std::move(problem)),
      arguments_(kernel.arguments()),
      device_(device),
      timed_inputs_(first_draw(arguments_)),
      buffers_(arguments_, timed_inputs_, problem_.data, device) {}

Job UserWorkload::load(const Config& config) {
  if (!problem_.streamed()) return buffers_.bind(kernel_.load(config, device_.info()));
  const std::shared_ptr<StreamedKernel> streamed = load_streamed(config);
  return [this, streamed, call = buffers_.bind(*streamed)](Stream& stream) {
    stream.synchronize();
    streamed->run(*call);
    bottleneck_ = to_string(streamed->loads().bottleneck());
  };
}

std::shared_ptr<StreamedKernel> UserWorkload::load_streamed(Config config) {
  // The configuration that computes the reference is not a candidate. It has no streaming
  // parameters, and need not fit the memory limit.
  const bool is_candidate = !config.values.try_emplace("streams", 2).second;
  config.values.try_emplace("chunk", std::int64_t{8192});
  return kernel_.load_streamed(config, is_candidate ? problem_.memory_limit : std::nullopt,
                               Placement::of(problem_.data, device_.info()).access, device_);
}

Timeline UserWorkload::trace(const Config& config) {
  const std::shared_ptr<StreamedKernel> streamed = load_streamed(config);
  return streamed->trace(*buffers_.bind(*streamed));
}

Job UserWorkload::ceiling() {
  if (!problem_.streamed()) return kernel_.ceiling(device_.info()).job(device_);
  std::size_t up = 0;
  std::size_t down = 0;
  for (const DeclaredArray& array : kernel_.bound_layout(device_.info()).arrays) {
    if (array.use != Use::write) up += array.elements * array.element_bytes;
    if (array.use != Use::read) down += array.elements * array.element_bytes;
  }
  return pcie_job(device_, up, down);
}

Job UserWorkload::job(const Config& config) { return load(latest_ = config); }

Job UserWorkload::reset() {
  return [this](Stream& stream) { buffers_.restore(stream); };
}

void UserWorkload::clear_output() {
  Stream& stream = device_.callers_stream(nullptr);
  buffers_.restore(stream);
  stream.synchronize();
}

std::optional<std::string> UserWorkload::run_once(const Job& job) {
  clear_output();
  Stream& stream = device_.callers_stream(nullptr);
  job(stream);
  stream.synchronize();
  std::vector<std::uint64_t> checksums;
  return buffers_.find_damage(checksums);
}

// A reference that the user gave applies only to the inputs that are timed.
UserWorkload::Expectation UserWorkload::expect_from(const Config& author, InputSet inputs) {
  const bool timed = inputs == InputSet::timed;
  if (!timed || kernel_.computes_reference()) {
    if (const std::optional<std::string> damage = run_once(load(author))) throw Error(*damage);
  }
  Expectation expectation = {author};
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    if (!argument.checked) continue;
    expectation.outputs.try_emplace(
        i, argument,
        timed && argument.expected ? argument.expected->make(argument.elements) : buffers_.read(i),
        timed ? argument.tolerance : doubled(argument.tolerance));
  }
  return expectation;
}

UserWorkload::Expectation UserWorkload::expect_from_the_default(InputSet inputs) {
  const Config usual = kernel_.reference_author();
  try {
    return expect_from(usual, inputs);
  } catch (const SourceChanged&) {
    throw;
  } catch (const WrongDeclaration&) {
    throw;
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    if (kernel_.has_reference_kernel())
      throw Error(fmt::format("the ReferenceKernel failed: {}", error.what()));
    throw Error(fmt::format(
        "the default configuration ({}) is the reference, and it failed: {}. Fix the kernel or "
        "its Arguments, or give another Default, or ReferenceArguments",
        format_values(usual), error.what()));
  }
}

// The reference's author runs again on the other poison, to show which numbers it writes. Those
// that it leaves unwritten start as before, so its result stays the reference.
void UserWorkload::expose_skipped_writes(const Expectation& expectation) {
  std::vector<std::size_t> suspects;
  for (const auto& [i, reference] : expectation.outputs) {
    const Argument& argument = arguments_[i];
    if (!argument.fill.is_poison() ||
        !has_poison(argument.type, {reference.expected(), argument.bytes()}))
      continue;
    suspects.push_back(i);
    timed_inputs_[i] = allocate_pageable(argument.bytes());
    std::fill_n(timed_inputs_[i].get(), argument.bytes(), other_poison);
  }
  if (suspects.empty()) return;
  buffers_.load(timed_inputs_);
  if (kernel_.computes_reference()) run_once(load(expectation.author));
  for (const std::size_t i : suspects) {
    const Argument& argument = arguments_[i];
    Memory start =
        argument.expected ? argument.expected->make(argument.elements) : buffers_.read(i);
    make_unlike(argument.type, {start.get(), argument.bytes()});
    timed_inputs_[i] = std::move(start);
  }
  buffers_.load(timed_inputs_);
}

// A buffer with no AccessType may be an input, and a short output may be a flag that stays 0. So
// among those, it is enough if one would expose a kernel that does no work.
std::optional<std::string> UserWorkload::vacuity(const Expectation& expectation) const {
  std::vector<std::string> reasons;
  for (const auto& [i, reference] : expectation.outputs) {
    const Argument& argument = arguments_[i];
    const std::optional<std::string> reason = reference.vacuity(buffers_.contents()[i].get());
    if (!reason) continue;
    reasons.push_back(fmt::format("{} {}", argument.name, *reason));
    if (argument.declared_output && argument.elements > most_flags) return reasons.back();
  }
  if (reasons.empty() || reasons.size() < expectation.outputs.size()) return std::nullopt;
  return fmt::format("{}", fmt::join(reasons, ", and "));
}

void UserWorkload::prepare() {
  if (expectations_.contains(InputSet::timed)) return;
  kernel_.require_matching_arguments(device_.info());
  Expectation expectation = expect_from_the_default(InputSet::timed);
  expose_skipped_writes(expectation);
  if (const std::optional<std::string> reason = vacuity(expectation)) {
    const auto blank = std::ranges::find_if(arguments_, [](const Argument& argument) {
      return argument.fill.is_zero() && argument.passing != Argument::Passing::scalar &&
             (argument.read_only || argument.changes_its_input);
    });
    throw VacuousCheck(fmt::format(
        "the check of {} cannot fail: by the {}, {}. {}, or pass --unchecked to time it anyway",
        kernel_.name(), kernel_.reference(), *reason,
        blank != arguments_.end()
            ? fmt::format("Give {} a FillType such as Random", blank->name)
            : "Give it inputs and a tolerance by which the kernel's work shows"));
  }
  expectations_.emplace(InputSet::timed, std::move(expectation));
}

void UserWorkload::use_inputs(InputSet inputs) {
  prepare();
  if (fresh_inputs_.empty()) fresh_inputs_ = second_draw(arguments_, timed_inputs_);
  if (fresh_inputs_ == timed_inputs_) return;
  in_use_ = inputs;
  buffers_.load(inputs == InputSet::fresh ? fresh_inputs_ : timed_inputs_);
  if (inputs == InputSet::timed) return;
  if (!kernel_.computes_reference()) {
    // A given reference holds only for the timed inputs, and the default configuration may be
    // wrong. So on fresh inputs the finalist is compared with a newly loaded copy of itself.
    expectations_.erase(inputs);
    expectations_.emplace(inputs, expect_from(latest_, inputs));
  } else if (!expectations_.contains(inputs)) {
    expectations_.emplace(inputs, expect_from_the_default(inputs));
  }
}

std::optional<std::string> UserWorkload::check(const Job& job, Stream& stream) {
  prepare();
  buffers_.restore(stream);
  job(stream);
  stream.synchronize();
  return check_output();
}

std::optional<std::string> UserWorkload::check_output() {
  return check_against(expectations_.at(in_use_));
}

std::optional<std::string> UserWorkload::check_against(Expectation& expectation) {
  std::vector<std::uint64_t> checksums;
  if (std::optional<std::string> damage = buffers_.find_damage(checksums)) return damage;
  std::map<std::size_t, Memory> unknown;  // All are read first, since learning overwrites them.
  for (const auto& [i, reference] : expectation.outputs) {
    if (!expectation.passed.contains({i, checksums[i]})) unknown[i] = buffers_.read(i);
  }
  for (const auto& [i, actual] : unknown) {
    const Reference& reference = expectation.outputs.at(i);
    std::optional<std::string> fault = reference.judge(actual.get());
    if (fault && !expectation.knows_sensitivity && reference.may_be_rounding(actual.get())) {
      learn_sensitivity(expectation);
      fault = reference.judge(actual.get());
    }
    if (fault) return fault;
    expectation.passed.emplace(i, checksums[i]);
  }
  return std::nullopt;
}

void UserWorkload::learn_sensitivity(Expectation& expectation) {
  expectation.knows_sensitivity = true;
  const Contents undisturbed = buffers_.contents();
  for (int run = 0; run < disturbed_runs; ++run) {
    buffers_.load(disturbed(arguments_, undisturbed, run));
    if (run_once(load(expectation.author))) continue;
    for (auto& [i, reference] : expectation.outputs) reference.learn(buffers_.read(i).get());
  }
  buffers_.load(undisturbed);
}

std::vector<Config> UserWorkload::largest_dissent(const std::vector<Config>& configs,
                                                  std::size_t enough) {
  prepare();
  std::vector<Config> left = configs;
  std::vector<Config> largest;
  for (int groups = 0; groups < most_groups && left.size() >= enough && largest.size() < enough;) {
    std::vector<Config> group = {left.front()};
    left.erase(left.begin());
    // A configuration has no vote if it corrupts memory, is wrong only sometimes, or does no work.
    if (run_once(load(group[0])) || !check_output()) continue;
    Expectation theirs = expect_from(group[0], InputSet::timed);
    if (vacuity(theirs)) continue;
    ++groups;
    std::erase_if(left, [&](const Config& other) {
      if (group.size() >= enough || run_once(load(other)) || check_against(theirs)) return false;
      group.push_back(other);
      return true;
    });
    if (group.size() > largest.size()) largest = group;
  }
  return largest;
}

}  // namespace tilewright
