version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: proto
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: proto
    opt: paths=source_relative
  - local: [go, run, ./proto/codec/commentgen]
    out: proto/codec
    strategy: all
