#ifndef SERVER_EXECUTION_SERVICES_H_
#define SERVER_EXECUTION_SERVICES_H_

#include <utility>

#include "server/auth/access.h"
#include "server/execution/admission.h"
#include "server/runtime/settings.h"
#include "server/store/catalog.h"
#include "server/store/trace_store.h"
#include "storage/base/clock.h"
#include "storage/base/confined_directory.h"

namespace traceq::server {

// The components shared by all calls.
struct Services {
  Services(const Settings& settings, ConfinedDirectory root, const Clock& clock)
      : settings(settings),
        root(std::move(root)),
        clock(clock),
        access(settings.tokens_path, settings.grants_path, clock),
        admission(settings.memory_bytes, settings.thread_count, clock),
        store(settings, clock),
        catalog(store, settings.memory_bytes, clock) {}

  const Settings& settings;
  const ConfinedDirectory root;
  const Clock& clock;
  const AccessControl access;
  AdmissionController admission;
  TraceStore store;
  Catalog catalog;
};

}  // namespace traceq::server

#endif  // SERVER_EXECUTION_SERVICES_H_
