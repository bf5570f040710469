FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY bindings bindings
COPY crates crates
COPY examples examples
RUN cargo build --release --locked --package nivid-cli

# The C library and the certificate authorities, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/nivid /usr/local/bin/nivid
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/nivid/
COPY deploy/docker/nivid.toml /etc/nivid/nivid.toml
ENV NIVID_CONFIG=/etc/nivid/nivid.toml
# Containers with a file store each would repeat each other's IDs. So the default store is where
# none can be made, and the working directory is not writable.
ENV XDG_STATE_HOME=/dev/null/a-container-has-no-default-store
WORKDIR /
USER 65532:65532
EXPOSE 7679 7680 7681
ENTRYPOINT ["/usr/local/bin/nivid"]
CMD ["serve"]
