# From the repository's root:
#   docker build -f docs/deploy/Dockerfile -t casebook .
#   docker run -v casebook:/data casebook token "$USER" --role approver
#   docker run -v casebook:/data -p 8080:8080 casebook
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /casebook ./cmd/casebook

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git yara \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --uid 10001 casebook \
 && install -d -o casebook -m 0700 /data
COPY --from=build /casebook /usr/local/bin/casebook
USER 10001
ENV CASEBOOK_SESSIONS=/data/sessions CASEBOOK_RULES_DIR=/data/rules CASEBOOK_TOKENS=/data/tokens.txt CASEBOOK_LISTEN=:8080
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["casebook"]
CMD ["serve"]
