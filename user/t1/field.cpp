#include "user/t1/field.hpp"

#include <fmt/format.h>

#include "tilewright/error.hpp"

namespace tilewright {

void Field::refuse(std::string_view fault) const {
  throw InputError(fmt::format("{} {}", where(), fault));
}

Field Field::operator[](const std::string& key) const {
  if (present() && !json_->is_object()) refuse("must be an object");
  return {present() && json_->contains(key) ? &json_->at(key) : nullptr, file_,
          key_.empty() ? key : key_ + "." + key};
}

std::vector<Field> Field::items() const {
  if (!present()) return {};
  if (!json_->is_array()) return {*this};
  std::vector<Field> all;
  for (const Json& item : *json_)
    all.emplace_back(&item, file_, fmt::format("{}[{}]", key_, all.size()));
  return all;
}

std::vector<std::string> Field::keys() const {
  std::vector<std::string> all;
  if (!present() || !json_->is_object()) return all;
  for (const auto& member : json_->items()) all.push_back(member.key());
  return all;
}

std::string Field::text(const std::optional<std::string>& fallback) const {
  if (!present() && !fallback) refuse("is missing");
  if (present() && json_->is_structured()) refuse("must be a string");
  return !present() ? *fallback : json_->is_string() ? json_->get<std::string>() : dump();
}

double Field::number(std::optional<double> fallback) const {
  if (!present() && fallback) return *fallback;
  const Value value = parse_value(text());
  if (std::holds_alternative<std::string>(value)) refuse("must be a number");
  return parse_real(format_value(value));
}

bool Field::is_true() const { return python::of_value(expression({}, "False").value()).truth(); }

python::Expression Field::expression(const python::Names& names,
                                     const std::optional<std::string>& fallback) const {
  const auto spelled = [](const Json& json) {
    return json.is_boolean() ? (json == true ? "True" : "False") : one_line(json);
  };
  if (!present() || json_->is_string()) return {text(fallback), names, where()};
  if (!json_->is_array()) return {spelled(*json_), names, where()};
  std::string list;
  for (const Json& item : *json_) list += spelled(item) + ",";
  return {"[" + list + "]", names, where()};
}

}  // namespace tilewright
