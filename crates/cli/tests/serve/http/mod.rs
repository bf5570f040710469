//! The HTTP adapter, and through it the life of the server.

mod access;
mod broken;
pub(crate) mod client;
mod console;
mod life;
mod limits;
mod outside;
mod reload;
mod routes;
mod tokens;

/// `slow` has 4 IDs a second, so a batch of it waits.
const SETTINGS: &str = r#"
[generators.orders]
layout = "twitter"
[generators.users]
kind = "counter"
[generators.payments]
layout = "sharded"
[generators.slow]
layout = "time:41,node:4,sequence:2"
epoch = 2020-01-01
tick = "1s"
"#;

/// [`SETTINGS`], with `server` as its `[server]` table.
fn settings_with(server: &str) -> String {
    format!("{SETTINGS}[server]\n{server}\n")
}
