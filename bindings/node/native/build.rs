//! Links the library as Node needs it. With glibc that includes `-z nodelete`, which keeps it mapped
//! for its own threads after the worker that loaded it has gone. musl never unloads a library.

fn main() {
    napi_build::setup();
}
