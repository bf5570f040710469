//! From an ID or a key to its shard, and from a span of time to its tables.

use std::sync::Arc;

use nivid_core::{Encoding, Error, Id, Result};
use serde::Serialize;

use super::arguments::parse_encoding;
use super::choice::LayoutChoice;
use super::span::TimeSpan;
use super::tables::Tables;
use crate::config::Scope;
use crate::shards::plan::parse_shards;
use crate::shards::{Destination, ShardPlan};

/// Finds the shards of IDs, or of keys.
#[derive(Clone, Debug, Default)]
pub struct Route {
    /// A count such as `16`, or databases by tables such as `4x16`, in place of the generator's
    /// `shards` setting. The answers then have numbers, and no names.
    pub shards: Option<String>,
    /// Deal those shards round the databases, instead of filling one after another. They are
    /// dealt so anyway if the generator's own are.
    pub interleave: bool,
    /// The IDs of the given layout were issued with `hash_keys = true`.
    pub hash_keys: bool,
    /// How IDs are written: `decimal` (the default), `hex` or `base32`.
    pub encoding: Option<String>,
    /// The layout; if it names none, that of the default generator.
    pub choice: LayoutChoice,
}

/// A [`Route`] that has been checked.
#[derive(Debug)]
pub struct Routing {
    plan: Arc<ShardPlan>,
    encoding: Encoding,
}

/// What was routed.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Subject {
    /// An ID that is an integer.
    Id(Id),
    /// An ID that is text, such as a UUID.
    #[serde(rename = "id")]
    Text(String),
    /// A key, as given when issuing.
    Key(String),
}

/// Where an ID or a key belongs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Routed {
    /// The ID or the key.
    #[serde(flatten)]
    pub subject: Subject,
    /// Its shard, database and table.
    #[serde(flatten)]
    pub destination: Destination<'static>,
}

impl Route {
    /// Checks it, once for any number of IDs and keys.
    pub fn routing(&self, scope: Scope<'_>) -> Result<Routing> {
        if self.hash_keys && self.choice.layout.is_none() {
            return Err(Error::invalid(
                "a generator's settings say themselves whether its keys are hashed",
            )
            .with_remedy("leave out {hash_keys}, or give {layout}"));
        }
        let given = self.shards.as_deref();
        let given = given.map(|text| parse_shards("shards", text, self.interleave));
        let given = given.transpose()?;
        let mut format = self.choice.format_or_default(scope)?;
        if let nivid_core::format::Form::Bits(bits) = &mut format.form {
            bits.hash_keys |= self.hash_keys;
        }
        let own = scope.plan_of(&format);
        let is_interleaved = own.and_then(|it| it.shards());
        let is_interleaved = is_interleaved.is_some_and(|it| it.is_interleaved());
        let plan = match (given, own) {
            (Some(shards), _) => {
                let keeps_interleaving = is_interleaved && shards.tables().is_some();
                let shards = shards.interleave(self.interleave || keeps_interleaving);
                Arc::new(ShardPlan::numbered(format, shards, own.map(|it| &**it))?)
            }
            (None, Some(_)) if self.interleave && !is_interleaved => {
                return Err(Error::invalid("the generator's shards are not interleaved")
                    .with_remedy("leave out {interleave}, or give {shards}"));
            }
            (None, Some(own)) => own.clone(),
            (None, None) => {
                let problem = format!("`{}` has no `shards` setting", format.name());
                return Err(Error::invalid(problem).with_remedy(
                    "give {shards}, such as 16 or 4x16, or a {generator} that has the setting",
                ));
            }
        };
        let encoding = parse_encoding(self.encoding.as_deref())?;
        plan.format.check_options(&[], encoding)?;
        Ok(Routing { plan, encoding })
    }

    /// The tables by time that `span` touches, with the parameters in the notes
    /// [spelt](Error::spelt) by `spell`.
    pub fn span(
        &self,
        scope: Scope<'_>,
        span: &TimeSpan,
        spell: fn(&str) -> String,
    ) -> Result<Tables> {
        let routing = self.routing(scope)?;
        span.tables(&routing.plan, routing.encoding, spell)
    }
}

impl Routing {
    /// Where the ID written as `text` belongs.
    pub fn id(&self, text: &str) -> Result<Routed> {
        if !self.plan.format.is_integer() {
            let destination = self.plan.route_text(text)?;
            let id = self.plan.format.decode(text, self.encoding)?.id;
            return Ok(routed(Subject::Text(id), destination));
        }
        let id = self.encoding.parse(text)?;
        Ok(routed(Subject::Id(id), self.plan.route(id)?))
    }

    /// Where the IDs that are issued for `key` belong.
    pub fn key(&self, key: &str) -> Result<Routed> {
        let destination = self.plan.route_key(key)?;
        Ok(routed(Subject::Key(key.to_owned()), destination))
    }

    /// The plan that it follows.
    pub fn plan(&self) -> &ShardPlan {
        &self.plan
    }

    /// What the words of a printed [`Destination`] are: `shard`, or `database`, `table` or both.
    pub fn columns(&self) -> &'static [&'static str] {
        self.plan.columns()
    }

    /// A warning, if IDs would spread unevenly over the shards.
    pub fn skew(&self) -> Option<String> {
        self.plan.by_count()?.router.skew()
    }
}

fn routed(subject: Subject, destination: Destination<'_>) -> Routed {
    Routed {
        subject,
        destination: destination.into_owned(),
    }
}
