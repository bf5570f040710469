//! Questions to a generator's shard plan.

use nivid::config::Scope;
use nivid::query::{LayoutChoice, Route, TimeSpan};
use nivid::time::format_time;
use nivid::{Nivid, Result};
use serde::Deserialize;

use crate::json;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Question {
    Id(String),
    Key(String),
    /// From a time up to another, in Unix milliseconds.
    Between(i64, i64),
    All,
}

pub(crate) fn answer(nivid: &Nivid, generator: String, question: Question) -> Result<String> {
    let plan = nivid.shards(&generator)?;
    match question {
        Question::Id(id) => json::write(plan.route_text(&id)?),
        Question::Key(key) => json::write(plan.route_key(&key)?),
        Question::All => json::write(Vec::from_iter(plan.destinations())),
        Question::Between(from, to) => {
            let choice = LayoutChoice {
                generator: Some(generator).filter(|name| !name.is_empty()),
                ..LayoutChoice::default()
            };
            let route = Route {
                choice,
                ..Route::default()
            };
            let span = TimeSpan {
                from: format_time(from),
                to: format_time(to),
                ..TimeSpan::default()
            };
            let tables = route.span(Scope::all(nivid.settings()), &span, str::to_owned)?;
            json::write(tables.tables)
        }
    }
}
