// The keys of a failed call's trailing metadata. The daemon omits those that do
// not apply.

#ifndef PROTO_ERROR_METADATA_H_
#define PROTO_ERROR_METADATA_H_

namespace traceq::wire {

// The cause, such as "UNKNOWN_NAME".
inline constexpr char kReasonMetadataKey[] = "traceq-reason";
// The name of the request's field in service.proto, without its parents.
inline constexpr char kFieldMetadataKey[] = "traceq-field";
// The rejected value, or the limit that was exceeded.
inline constexpr char kValueMetadataKey[] = "traceq-value-bin";

}  // namespace traceq::wire

#endif  // PROTO_ERROR_METADATA_H_
