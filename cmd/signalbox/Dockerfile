# From the top of a clone: docker build -f cmd/signalbox/Dockerfile -t signalbox .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=true -ldflags='-s -w' -o /out/signalbox ./cmd/signalbox && mkdir -p -m 700 /out/data/signalbox

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/signalbox /usr/bin/
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# A published port needs an address beyond loopback, so the container does not
# start until /etc/signalbox/config.yaml has client keys.
ENV SIGNALBOX_LISTEN=0.0.0.0:11480 XDG_CONFIG_HOME=/etc XDG_DATA_HOME=/data
VOLUME /data
EXPOSE 11480
ENTRYPOINT ["/usr/bin/signalbox"]
CMD ["serve"]
