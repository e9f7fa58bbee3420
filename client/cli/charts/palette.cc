#include "client/cli/charts/palette.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"

namespace traceq::cli {
namespace {

// Fixed, distinct colors for the most common regions; hashed colors could be
// similar.
constexpr auto kCommonRegionColors =
    std::to_array<std::pair<absl::string_view, Color>>(
        {{"MPI_Send", 0xD7'3A2F},
         {"MPI_Recv", 0xF2'8C1E},
         {"MPI_Isend", 0xF5'9EA8},
         {"MPI_Irecv", 0xFB'CF9B},
         {"MPI_Sendrecv", 0xE0'569E},
         {"MPI_Wait", 0xF3'D93B},
         {"MPI_Waitall", 0xB8'9410},
         {"MPI_Barrier", 0x7D'4A24},
         {"MPI_Allreduce", 0xA0'45B5},
         {"MPI_Reduce", 0xC9'A5E6},
         {"MPI_Bcast", 0xC0'8860},
         {"MPI_Alltoall", 0x80'1230},
         {"MPI_Init", 0x8C'8C8C},
         {"MPI_Finalize", 0x4D'4D4D}});

// `hue` is in degrees; `saturation` and `lightness` are in [0, 1].
Color FromHsl(double hue, double saturation, double lightness) {
  Color color = 0;
  for (const int phase : {0, 8, 4}) {
    const double sector = std::fmod(phase + hue / 30, 12);
    const double value =
        lightness - saturation * std::min(lightness, 1 - lightness) *
                        std::clamp(std::min(sector - 3, 9 - sector), -1.0, 1.0);
    color = color << 8 | static_cast<Color>(std::lround(255 * value));
  }
  return color;
}

}  // namespace

Color GetRegionColor(absl::string_view name) {
  for (const auto& [region_name, color] : kCommonRegionColors) {
    if (region_name == name) return color;
  }
  // A profile's "(N more)" row, which sums the omitted regions.
  if (absl::StartsWith(name, "(") && absl::EndsWith(name, " more)"))
    return 0xC4'C4C4;
  const uint64_t hash = XXH3_64bits(name.data(), name.size());
  const auto scale_hash_byte = [hash](int byte_index, double min_value,
                                      double max_value) {
    return min_value +
           (max_value - min_value) *
               static_cast<double>((hash >> (8 * byte_index)) & 0xFF) / 255;
  };
  const bool is_mpi = absl::StartsWithIgnoreCase(name, "mpi");
  // Greens are the hardest hues to distinguish, so the exponent assigns them
  // fewer names.
  const double hue = is_mpi
                         ? scale_hash_byte(0, 300, 410)
                         : 232 - 172 * std::pow(scale_hash_byte(0, 0, 1), 1.5);
  return FromHsl(hue, scale_hash_byte(1, 0.25, 0.7),
                 scale_hash_byte(2, 0.24, 0.78));
}

Color GetLineColor(size_t line_index) {
  constexpr std::array<double, kLineColorCount> kHues = {210, 25,  135, 285,
                                                         355, 180, 50,  320};
  return FromHsl(kHues[line_index % kLineColorCount], 0.72, 0.44);
}

Color GetHeatColor(size_t level) {
  const double fraction = static_cast<double>(level) / (kHeatLevelCount - 1);
  return FromHsl(415 - 85 * fraction, 0.9, 0.8 - 0.56 * fraction);
}

}  // namespace traceq::cli
