//! The calls that issue nothing, between their messages and the service's types.

use std::collections::BTreeMap;
use std::slice;

use nivid::config::Scope;
use nivid::format::Reading;
use nivid::query::{Decode, Decoding, LayoutChoice, Make, Range, Route, TimeSpan};
use nivid::report::Status;
use nivid::shards::Destination;
use nivid::{Error, FieldValue};
use nivid_proto::{self as proto, route_request::Subject};
use serde::Serialize;

/// The messages that say how their IDs are read or built.
pub(super) trait Query {
    type Reply;

    fn format(&self) -> Option<&proto::Format>;

    fn answer(self, scope: Scope<'_>, store_id: String) -> nivid::Result<Self::Reply>;
}

impl Query for proto::DecodeRequest {
    type Reply = proto::DecodeReply;

    fn format(&self) -> Option<&proto::Format> {
        self.format.as_ref()
    }

    fn answer(self, scope: Scope<'_>, store_id: String) -> nivid::Result<Self::Reply> {
        let (choice, encoding, zone) = split(self.format);
        let decoding = Decode {
            encoding,
            zone,
            choice,
        }
        .decoder(scope)?
        .decode(&self.id)?;
        let (readings, of_all) = match &decoding {
            Decoding::Known(reading) => (slice::from_ref(reading), &[][..]),
            Decoding::Guessed(guesses) => (&guesses.candidates[..], &guesses.flags[..]),
        };
        let of_first = readings.iter().take(1).flat_map(|first| &first.flags);
        let flags = of_all.iter().chain(of_first);
        Ok(proto::DecodeReply {
            readings: readings.iter().map(reading).collect(),
            flags: flags.map(|doubt| doubt.flag.to_owned()).collect(),
            store_id,
            json: json(&decoding),
        })
    }
}

impl Query for proto::MakeRequest {
    type Reply = proto::MakeReply;

    fn format(&self) -> Option<&proto::Format> {
        self.format.as_ref()
    }

    fn answer(self, scope: Scope<'_>, store_id: String) -> nivid::Result<Self::Reply> {
        let (choice, encoding, zone) = split(self.format);
        let make = Make {
            time: self.time,
            fields: assignments(&self.fields),
            zone,
            encoding,
            choice,
        };
        Ok(proto::MakeReply {
            id: make.run(scope)?.id,
            store_id,
        })
    }
}

impl Query for proto::RangeRequest {
    type Reply = proto::RangeReply;

    fn format(&self) -> Option<&proto::Format> {
        self.format.as_ref()
    }

    fn answer(self, scope: Scope<'_>, store_id: String) -> nivid::Result<Self::Reply> {
        let (choice, encoding, zone) = split(self.format);
        let range = Range {
            span: TimeSpan {
                from: self.from_time,
                to: self.to_time,
                fields: assignments(&self.fields),
                widen: self.widen,
                sql: self.sql,
                zone,
            },
            encoding,
            choice,
        };
        let bounds = range.run(scope)?;
        Ok(proto::RangeReply {
            min: bounds.min,
            max: bounds.max,
            sql: bounds.sql,
            notes: bounds.notes,
            store_id,
        })
    }
}

impl Query for proto::RouteRequest {
    type Reply = proto::RouteReply;

    fn format(&self) -> Option<&proto::Format> {
        self.format.as_ref()
    }

    fn answer(self, scope: Scope<'_>, store_id: String) -> nivid::Result<Self::Reply> {
        let (choice, encoding, zone) = split(self.format);
        let route = Route {
            shards: self.shards,
            interleave: self.interleave,
            hash_keys: self.hash_keys,
            encoding,
            choice,
        };
        let routed = match self.subject {
            Some(Subject::Id(id)) => route.routing(scope)?.id(&id)?,
            Some(Subject::Key(key)) => route.routing(scope)?.key(&key)?,
            Some(Subject::Span(span)) => {
                let span = TimeSpan {
                    from: span.from_time,
                    to: span.to_time,
                    fields: assignments(&span.fields),
                    widen: span.widen,
                    sql: span.sql,
                    zone,
                };
                let found = route.span(scope, &span, str::to_owned)?;
                let tables = found.tables.into_iter().map(|part| proto::TablePart {
                    destination: Some(destination(part.destination)),
                    min: part.min,
                    max: part.max,
                    sql: part.sql,
                });
                return Ok(proto::RouteReply {
                    destination: None,
                    tables: tables.collect(),
                    notes: found.notes,
                    store_id,
                });
            }
            None => return Err(Error::invalid("say what to route, with id, key or span")),
        };
        Ok(proto::RouteReply {
            destination: Some(destination(routed.destination)),
            store_id,
            ..Default::default()
        })
    }
}

fn destination(found: Destination<'_>) -> proto::Destination {
    proto::Destination {
        shard: found.shard,
        database: found.database,
        table: found.table,
        database_name: found.database_name.map(String::from),
        table_name: found.table_name.map(String::from),
    }
}

pub(super) fn status(status: Status) -> proto::StatusReply {
    let json = json(&status);
    let generators = status
        .generators
        .into_iter()
        .map(|each| proto::GeneratorStatus {
            name: each.name,
            kind: each.kind.to_owned(),
        });
    proto::StatusReply {
        store_id: status.store.id.unwrap_or_default(),
        durability: status.store.durability.to_owned(),
        generators: generators.collect(),
        findings: status.findings,
        json,
    }
}

/// The layout, the encoding and the zone.
fn split(format: Option<proto::Format>) -> (LayoutChoice, Option<String>, Option<String>) {
    let proto::Format {
        generator,
        layout,
        epoch,
        tick,
        encoding,
        zone,
    } = format.unwrap_or_default();
    (
        LayoutChoice {
            layout,
            epoch,
            tick,
            generator,
        },
        encoding,
        zone,
    )
}

fn assignments(fields: &BTreeMap<String, u64>) -> Vec<String> {
    fields
        .iter()
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
}

fn reading(reading: &Reading) -> proto::Reading {
    let numbers = reading.fields.iter().filter_map(|(name, part)| match part {
        FieldValue::Number(value) => Some((name.to_owned(), value)),
        _ => None,
    });
    proto::Reading {
        layout: reading.layout.clone(),
        unix_ms: reading.unix_ms,
        time: reading.time.clone(),
        fields: numbers.collect(),
        generator: reading.generator.clone(),
        date: reading.date.clone(),
        zone: reading.zone.clone(),
    }
}

fn json(report: &impl Serialize) -> String {
    serde_json::to_string(report).expect("a report has only text keys")
}
