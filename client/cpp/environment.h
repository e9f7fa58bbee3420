#ifndef CLIENT_CPP_ENVIRONMENT_H_
#define CLIENT_CPP_ENVIRONMENT_H_

#include <cstdlib>
#include <string>

namespace traceq::client {

// Returns the value of the environment variable `name`, or "" if it is unset.
inline std::string GetEnv(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

// Returns `value`, or the environment variable `name` if `value` is empty.
inline std::string GetValueOrEnv(const std::string& value, const char* name) {
  return value.empty() ? GetEnv(name) : value;
}

}  // namespace traceq::client

#endif  // CLIENT_CPP_ENVIRONMENT_H_
