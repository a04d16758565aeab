# docker build -t meshbench .
FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/ ./cmd/meshbenchd ./cmd/meshctl

FROM debian:trixie-slim
# Native firmware builds need glibc and libstdc++, and `meshctl firmware pull` needs the certificates.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates libstdc++6 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/meshbench meshbench
COPY --from=build /out/ /usr/local/bin/
USER 10001:10001
ENV MESHBENCH_HOME=/var/lib/meshbench
WORKDIR /var/lib/meshbench
# The daemon listens on the container's loopback until it is told otherwise: see docs/deploy.md.
CMD ["meshbenchd"]
