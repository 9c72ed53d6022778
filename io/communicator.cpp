#include "io/communicator.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "tilewright/error.hpp"

namespace tilewright {

Communicator& Communicator::alone() {
  static Communicator communicator;
  return communicator;
}

std::vector<std::string> Communicator::gather(std::string_view step, const std::string& text) {
  const std::string heading = fmt::format("{}\n", step);
  std::vector<std::string> texts = exchange(heading + text);
  for (std::size_t other = 0; other < texts.size(); ++other) {
    if (!texts[other].starts_with(heading)) {
      throw InputError(
          fmt::format("rank {} runs another command: give every rank the same one", other));
    }
    texts[other].erase(0, heading.size());
  }
  return texts;
}

void Communicator::send(int /*to*/, Tag /*tag*/, const std::string& /*text*/) {
  throw std::logic_error("a process alone has nobody to write to");
}

std::optional<Communicator::Message> Communicator::receive(Tag /*tag*/, double /*seconds*/) {
  throw std::logic_error("a process alone has nobody to hear from");
}

}  // namespace tilewright
