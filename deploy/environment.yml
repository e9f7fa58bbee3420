# The toolchain and libraries for a build without root; see docs/deployment.md.
channels: [conda-forge, nodefaults]
dependencies:
  - cli11
  - cmake>=4.4
  - gcc=16
  - gxx=16
  - isa-l
  - libgrpc
  - ninja
  - nlohmann_json
  - openssl
  - pkg-config
  - prometheus-cpp
  - tbb-devel
  - utfcpp
  - xxhash
  - zlib
  - zstd
