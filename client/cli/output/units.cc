#include "client/cli/output/units.h"

#include <array>
#include <cmath>
#include <format>

namespace traceq::cli {

std::string FormatSeconds(double seconds) {
  const double magnitude = std::abs(seconds);
  if (magnitude == 0) return "0 s";
  if (magnitude >= 1000) return std::format("{:.0f} s", seconds);
  if (magnitude >= 1) return std::format("{:.4g} s", seconds);
  if (magnitude >= 1e-3) return std::format("{:.4g} ms", seconds * 1e3);
  if (magnitude >= 1e-6) return std::format("{:.4g} us", seconds * 1e6);
  return std::format("{:.4g} ns", seconds * 1e9);
}

std::string FormatDuration(uint64_t ticks, uint64_t ticks_per_second) {
  return FormatSeconds(static_cast<double>(ticks) /
                       static_cast<double>(ticks_per_second));
}

std::string FormatBytes(uint64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto scaled_size = static_cast<double>(bytes);
  size_t unit_index = 0;
  while (scaled_size >= 1024) {
    scaled_size /= 1024;
    ++unit_index;
  }
  return std::format("{:.{}f} {}", scaled_size, unit_index == 0 ? 0 : 1,
                     kUnits[unit_index]);
}

std::string FormatCount(uint64_t count) {
  constexpr int kGroupDigits = 3;
  std::string text = std::to_string(count);
  for (auto index = std::ssize(text) - kGroupDigits; index > 0;
       index -= kGroupDigits) {
    text.insert(index, 1, ',');
  }
  return text;
}

}  // namespace traceq::cli
