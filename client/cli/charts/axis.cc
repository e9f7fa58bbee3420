#include "client/cli/charts/axis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

namespace traceq::cli {
namespace {

// Returns the smallest step of 1, 2 or 5 times a power of ten that has at most
// `max_tick_count` multiples on `axis`.
double ComputeTickStep(const Axis& axis, double max_tick_count) {
  const double power =
      std::pow(10, std::floor(std::log10((axis.max_value - axis.min_value) /
                                         max_tick_count)));
  for (const double factor : {1, 2, 5, 10}) {
    const double step = factor * power;
    if (std::floor(axis.max_value / step) - std::ceil(axis.min_value / step) <
        max_tick_count)
      return step;
  }
  return 20 * power;
}

constexpr std::array kPrefixes = {"n", "u", "m", "",  "k",
                                  "M", "G", "T", "P", "E"};
constexpr int kNoPrefixIndex = 3;

// Returns the power of 1000 by which the labels are scaled. Seconds are never
// scaled up, and other values are not shown in thousandths.
int ChooseBase1000Exponent(double magnitude, bool is_seconds) {
  const int exponent = static_cast<int>(std::floor(std::log10(magnitude) / 3));
  if (is_seconds) return std::clamp(exponent, -kNoPrefixIndex, 0);
  return exponent == -1 ? 0 : exponent;
}

// Returns the suffix of a label, such as " ms", "k" or "e-12".
std::string FormatTickUnit(int base1000_exponent, bool is_seconds) {
  const int prefix_index = base1000_exponent + kNoPrefixIndex;
  if (prefix_index < 0 || prefix_index >= std::ssize(kPrefixes))
    return std::format("e{}", 3 * base1000_exponent);
  const char* prefix = kPrefixes[prefix_index];
  return is_seconds ? std::format(" {}s", prefix) : prefix;
}

}  // namespace

std::vector<Axis::Tick> Axis::ComputeTicks(size_t max_tick_count) const {
  constexpr int kMaxDecimals = 15;
  const double magnitude = std::max(std::abs(min_value), std::abs(max_value));
  const double range = max_value - min_value;
  if (!std::isnormal(range) || range < magnitude * 1e-14)
    return {{0.5, std::format("{:g}{}", min_value, is_seconds ? " s" : "")}};

  const double step = ComputeTickStep(
      *this, static_cast<double>(std::max<size_t>(max_tick_count, 2)));
  const int base1000_exponent = ChooseBase1000Exponent(magnitude, is_seconds);
  const std::string unit = FormatTickUnit(base1000_exponent, is_seconds);
  const double scale = std::pow(1000, base1000_exponent);
  const int decimal_count =
      std::clamp(static_cast<int>(std::ceil(-std::log10(step / scale) - 0.01)),
                 0, kMaxDecimals);

  std::vector<Tick> ticks;
  for (auto i = std::llround(std::ceil(min_value / step));
       static_cast<double>(i) * step <= max_value + range * 1e-9; ++i) {
    const double value = static_cast<double>(i) * step;
    ticks.push_back({std::clamp(Normalize(value), 0.0, 1.0),
                     i == 0 ? "0"
                            : std::format("{:.{}f}{}", value / scale,
                                          decimal_count, unit)});
  }
  return ticks;
}

}  // namespace traceq::cli
