#include "io/npy.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <map>
#include <system_error>

#include "io/npy_type_names.hpp"
#include "io/python_literal.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using Type = PythonLiteral::Type;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = mib;
constexpr std::size_t data_alignment = 64;
constexpr double most_bytes = 0x1p56;

[[noreturn]] void refuse(const PythonLiteral& value, std::string_view fault) {
  throw InputError(fmt::format("{} {}", value.source.substr(0, 80), fault));
}

/// `bytes` times every side, checked for overflow. The check counts a side of 0 as 1, because the
/// other sides still become strides and tile counts.
std::int64_t bounded_product(std::int64_t bytes, const Shape& shape) {
  auto bound = static_cast<double>(std::max<std::int64_t>(bytes, 1));
  for (const std::int64_t side : shape)
    bound *= static_cast<double>(std::max<std::int64_t>(side, 1));
  if (bound > most_bytes) throw InputError("it describes over 2^56 bytes");
  for (const std::int64_t side : shape) bytes *= side;
  return bytes;
}

Shape shape_of(const PythonLiteral& value) {
  const auto whole = [](const PythonLiteral& side) { return side.type == Type::integer; };
  if (value.type != Type::tuple || !std::ranges::all_of(value.items, whole)) {
    refuse(value, "is not a shape");
  }
  Shape shape(value.items.size());
  std::ranges::transform(value.items, shape.begin(), &PythonLiteral::number);
  return shape;
}

/// Parses a non-structured dtype, such as '<f4', '|S5', '<M8[ns]' or 'float64'.
NpyType plain_type(const PythonLiteral& value) {
  std::string_view code = value.text;
  const bool big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.find_first_of("Mmdt") == 0 && code.ends_with(']')) {
    const std::string_view without_unit = sized_type_code(code.substr(0, code.find('[')));
    if (without_unit.find_first_of("Mm") == 0) code = without_unit;
  }
  code = sized_type_code(code);
  if (code.starts_with('O')) refuse(value, "holds Python objects, which have no fixed size");

  std::int64_t count = -1;
  const char* const end = code.data() + code.size();
  if (code.find_first_of("biufcmMSUV") != 0 ||
      std::from_chars(code.data() + 1, end, count).ptr != end || count < 0) {
    refuse(value, "is not an element type, such as '<f4'");
  }
  const std::int64_t bytes = bounded_product(code[0] == 'U' ? 4 : 1, {count});
  return {.kind = code[0], .bytes = bytes, .big_endian = big_endian && bytes > 1};
}

/// A structure is a list of (name, type) or (name, type, shape), with its padding as unnamed
/// fields.
NpyType type_of(const PythonLiteral& value) {
  if (value.type == Type::string) return plain_type(value);
  if (value.type != Type::list) refuse(value, "is not an element type");
  NpyType structure;
  for (const PythonLiteral& field : value.items) {
    const std::vector<PythonLiteral>& parts = field.items;
    if (parts.size() != 2 && parts.size() != 3) refuse(field, "is not a field");
    const NpyType own = type_of(parts[1]);
    const std::int64_t bytes = bounded_product(own.bytes, sub_array_shape(field));
    structure.bytes = bounded_product(structure.bytes + bytes, {});
    structure.big_endian |= own.big_endian;
  }
  return structure;
}

std::string read_at(const Descriptor& file, std::size_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  const ssize_t got = pread(file.get(), bytes.data(), count, static_cast<off_t>(offset));
  if (got < 0) throw InputError(std::generic_category().message(errno));
  if (static_cast<std::size_t>(got) < count) throw InputError("it ends within its .npy header");
  return bytes;
}

void read_header(NpyFile& npy) {
  struct stat facts {};
  if (fstat(npy.file.get(), &facts) != 0) throw InputError(std::generic_category().message(errno));
  if (!S_ISREG(facts.st_mode)) throw InputError("it is not a regular file");
  npy.version = FileVersion::of(facts);
  const std::string start = read_at(npy.file, 0, magic.size() + 2);
  if (start.starts_with("PK")) throw InputError("it is an .npz archive: unzip it first");
  if (!start.starts_with(magic))
    throw InputError("it is not a .npy file: write one with numpy.save");
  const int major = static_cast<unsigned char>(start[magic.size()]);
  const int minor = static_cast<unsigned char>(start.back());
  if (major < 1 || major > 3 || minor != 0) {
    throw InputError(
        fmt::format("its .npy version is {}.{}, and 1.0 to 3.0 are known", major, minor));
  }

  const std::string digits = read_at(npy.file, start.size(), major == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = 0; i < digits.size(); ++i)
    length |= std::size_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  if (length > longest_header) throw InputError("its header is over the limit of 1 MiB");
  npy.data_offset = start.size() + digits.size() + length;
  const std::string dictionary = read_at(npy.file, npy.data_offset - length, length);
  try {
    npy.header = parse_npy_header(dictionary);
  } catch (const InputError& error) {
    throw InputError(fmt::format("in its header, {}", error.what()));
  }
  npy.header.type.utf8 = major == 3;

  const std::size_t present = facts.st_size - npy.data_offset;
  if (present < npy.header.data_bytes()) {
    throw InputError(
        fmt::format("it is cut short, with {} of its {} bytes of data: copy or save it again",
                    present, npy.header.data_bytes()));
  }
  npy.trailing_bytes = present - npy.header.data_bytes();
}

}  // namespace

std::int64_t NpyHeader::elements() const { return bounded_product(1, shape); }

std::size_t NpyHeader::data_bytes() const { return bounded_product(type.bytes, shape); }

Shape sub_array_shape(const PythonLiteral& field) {
  if (field.items.size() < 3) return {};
  const PythonLiteral& shape = field.items[2];
  return shape.type == Type::integer ? Shape{shape.number} : shape_of(shape);
}

NpyType parse_npy_type(std::string_view descr) {
  const PythonLiteral value = parse_python_literal(descr);
  NpyType type = type_of(value);
  type.descr = value.source;
  return type;
}

NpyHeader parse_npy_header(std::string_view dictionary) {
  const PythonLiteral parsed = parse_python_literal(dictionary);
  std::map<std::string_view, const PythonLiteral*> values;
  for (std::size_t i = 0; parsed.type == Type::dict && i < parsed.items.size(); i += 2) {
    values[parsed.items[i].text] = &parsed.items[i + 1];
  }
  const auto value = [&](std::string_view key) -> const PythonLiteral& {
    if (!values.contains(key)) throw InputError(fmt::format("'{}' is missing", key));
    return *values[key];
  };
  const PythonLiteral& order = value("fortran_order");
  if (order.type != Type::boolean) refuse(order, "is neither True nor False");
  NpyHeader header = {parse_npy_type(value("descr").source), order.number == 1,
                      shape_of(value("shape"))};
  header.data_bytes();  // Refuses what is too large to count.
  return header;
}

std::string npy_preamble(const NpyHeader& header) {
  std::string sides;
  for (const std::int64_t side : header.shape)
    sides += fmt::format("{}{}", sides.empty() ? "" : ", ", side);
  std::string dictionary = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}{}), }}",
                                       header.type.descr, header.fortran_order ? "True" : "False",
                                       sides, header.shape.size() == 1 ? "," : "");

  const bool ascii =
      std::ranges::all_of(dictionary, [](unsigned char letter) { return letter < 0x80; });
  const bool brief = dictionary.size() + data_alignment <= 0xffff;
  const char major = header.type.utf8 && !ascii ? 3 : brief ? 1 : 2;
  const std::size_t digits = major == 1 ? 2 : 4;

  std::string preamble = std::string(magic) + major + '\0';
  const std::size_t used = preamble.size() + digits + dictionary.size();
  dictionary += std::string(data_alignment - 1 - used % data_alignment, ' ') + '\n';
  for (std::size_t i = 0; i < digits; ++i)
    preamble += static_cast<char>(dictionary.size() >> (8 * i));
  return preamble + dictionary;
}

NpyFile::NpyFile(const std::filesystem::path& path)
    : name(path), file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  try {
    if (file.get() < 0) throw InputError(std::generic_category().message(errno));
    read_header(*this);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", name, error.what()));
  }
}

}  // namespace tilewright
