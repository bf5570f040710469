//! The list `tokens` of the settings. No message here shows a secret.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use nivid::config::{Section, Settings, suggest};
use nivid::{Error, Result};
use serde::Deserialize;

/// More would not fit in a request's headers.
const LARGEST_FILE_BYTES: u64 = 16 * 1024;

#[derive(Deserialize)]
struct Entry {
    name: String,
    token: Option<String>,
    token_file: Option<PathBuf>,
    generators: Option<Vec<String>>,
    #[serde(default)]
    metrics_only: bool,
}

/// One token. Not `Debug`, since it has the secret.
#[derive(Clone)]
pub(crate) struct TokenSettings {
    /// What the metrics call it.
    pub(crate) name: String,
    pub(crate) secret: String,
    /// The generators that it may use; `None` for all.
    pub(crate) generators: Option<Vec<String>>,
    pub(crate) metrics_only: bool,
}

/// Whether the tokens that are in files are wanted. Often only the server's user may read those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenFiles {
    Read,
    Skip,
}

pub(crate) fn read(
    list: Section<'_>,
    settings: &Settings,
    files: TokenFiles,
) -> Result<Vec<TokenSettings>> {
    let names = Vec::from_iter(settings.all_generators().map(|each| each.name()));
    let mut read = Vec::new();
    for (item, entry) in list.parts().zip(list.read::<Vec<Entry>>()?) {
        let refuse = |key, message: &str| item.at(key).blame(Error::invalid(message));
        let mut allowed = entry.generators.iter().flatten();
        if let Some(name) = allowed.find(|name| !names.contains(&name.as_str())) {
            let message = format!("no generator is called {name:?}; {}", suggest(name, &names));
            return Err(refuse("generators", &message));
        }
        let (key, text) = match (entry.token, entry.token_file) {
            (Some(text), None) => ("token", text),
            (None, Some(_)) if files == TokenFiles::Skip => continue,
            (None, Some(path)) => {
                // The path is not shown, since it may be the token itself.
                let text = read_file(&item.directory().join(path)).map_err(|error| {
                    let remedy =
                        "give the path of a file with the token, which the server can read";
                    refuse("token_file", &format!("cannot read it: {error}; {remedy}"))
                })?;
                ("token_file", text)
            }
            _ => return Err(refuse("token", "give either token or token_file")),
        };
        // A secret that was saved in a file often ends in a line feed.
        let secret = text.trim().to_owned();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message = "it is empty, or has a space or a character beyond ASCII; use a long random word, on one line";
            return Err(refuse(key, message));
        }
        let token = TokenSettings {
            name: entry.name,
            secret,
            generators: entry.generators,
            metrics_only: entry.metrics_only,
        };
        read.push((item.at(key), token));
    }
    let (sections, mut tokens): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    hide_secrets_in_names(&mut tokens);
    for (place, token) in tokens.iter().enumerate() {
        if let Some(twin) = tokens[..place].iter().find(|it| it.secret == token.secret) {
            let (name, twin) = (&token.name, &twin.name);
            let message = format!("{name:?} has the same token as {twin:?}; give each its own");
            return Err(sections[place].blame(Error::invalid(message)));
        }
    }
    Ok(tokens)
}

/// Names are shown, so one that holds a secret is replaced by its place in the list.
fn hide_secrets_in_names(tokens: &mut [TokenSettings]) {
    for place in 0..tokens.len() {
        if (tokens.iter()).any(|token| tokens[place].name.contains(&token.secret)) {
            tokens[place].name = format!("#{}", place + 1);
        }
    }
}

/// Reads UTF-8, or what a byte order mark says.
fn read_file(path: &Path) -> io::Result<String> {
    // A pipe could hold up a reload for ever.
    let found = fs::metadata(path)?;
    if !found.is_file() || found.len() > LARGEST_FILE_BYTES {
        return Err(io::Error::other("it is not a plain file of at most 16 KiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned())
}
