# From the repository's root: docker build -f deploy/Dockerfile -t daybook-worker .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make static

# Has CA certificates and no shell. The static worker does everything but edit tables in a folder.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/static/daybook-worker /usr/local/bin/daybook-worker
# A number, so that Kubernetes can check runAsNonRoot.
USER 65532:65532
ENV DAYBOOK_CONFIG=/etc/daybook/daybook.yaml
# /metrics and /healthz listen on loopback until given --listen :9464.
EXPOSE 9464
ENTRYPOINT ["/usr/local/bin/daybook-worker"]
