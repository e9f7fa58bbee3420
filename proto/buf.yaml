version: v2
lint:
  use:
    - STANDARD
    - COMMENT_MESSAGE
    - COMMENT_RPC
  # gRPC has fixed its names.
  ignore:
    - grpc
