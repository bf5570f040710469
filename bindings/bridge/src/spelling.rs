//! An error in the words of one language.

use nivid::Error;
use serde_json::{Value, json};

/// The commands that every binding can run.
const COMMANDS: [&str; 4] = [
    "`nivid init",
    "`nivid status",
    "`nivid recover",
    "`nivid raise",
];

/// What a binding calls the things that a message may name.
pub struct Spelling {
    /// Spells a parameter, such as `nothing_lost`.
    pub parameter: fn(&str) -> String,
    /// The language's name.
    pub language: &'static str,
    /// What does the work of `init`, `status`, `recover` and `raise`.
    pub methods: [&'static str; 4],
    /// What runs those commands in place of `nivid`.
    pub command: &'static str,
}

impl Spelling {
    /// An object with the error's `kind`, `message`, `remedy`, `retry_after_us` and `filled`.
    pub fn describe(&self, error: Error) -> Value {
        let error = error.spelt(self.parameter);
        let own_remedy = error.remedy().map(|remedy| {
            let alone = Error::invalid("").with_remedy(remedy).spelt(self.parameter);
            alone.message().trim_start_matches("; ").to_owned()
        });
        let without_command = self.without_the_command(error.message());
        json!({
            "kind": error.kind().code(),
            "message": match &without_command {
                Some(way) => format!("{} ({way})", error.message()),
                None => error.message().to_owned(),
            },
            "remedy": own_remedy.or(without_command),
            "retry_after_us": error.retry_after().map(|wait| wait.as_micros() as u64),
            "filled": error.filled(),
        })
    }

    /// Someone who has only the binding cannot run the commands that a message names.
    fn without_the_command(&self, message: &str) -> Option<String> {
        let named = (COMMANDS.iter().zip(self.methods)).filter(|it| message.contains(it.0));
        let methods = Vec::from_iter(named.map(|it| it.1)).join(" and ");
        let (language, command) = (self.language, self.command);
        (!methods.is_empty()).then(|| {
            format!("in {language}, use {methods}, or run `{command}` in place of `nivid`")
        })
    }
}
