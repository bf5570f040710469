//! `/v1/decode?bits`: which of an ID's bits belong to which field.

use std::mem::take;

use nivid::Id;
use nivid::format::{BitRun, Doubt, Reading};
use nivid::query::Decoding;
use serde::Serialize;
use utoipa::ToSchema;

/// A run of bits in an ID.
#[derive(Serialize, ToSchema)]
pub(super) struct Run {
    name: String,
    /// `time`, `node`, `sequence`, `shard`, `constant`, `random`, `other` or `unused`.
    role: &'static str,
    /// Its binary digits, the highest first.
    #[schema(example = "0101011011")]
    binary: String,
}

/// A [`Decoding`], whose readings may have their bits.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Answer {
    Plain(Decoding),
    Known(WithBits),
    Guessed {
        id: Id,
        candidates: Vec<WithBits>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        flags: Vec<Doubt>,
        #[serde(skip_serializing_if = "Option::is_none")]
        mistyped: Option<String>,
    },
}

#[derive(Serialize)]
pub(super) struct WithBits {
    #[serde(flatten)]
    reading: Reading,
    bits: Vec<Run>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    also: Vec<Self>,
}

impl Answer {
    pub(super) fn with_bits(decoding: Decoding) -> Self {
        match decoding {
            Decoding::Known(reading) => Self::Known(reading.into()),
            Decoding::Guessed(guesses) => Self::Guessed {
                id: guesses.id,
                candidates: guesses.candidates.into_iter().map(Into::into).collect(),
                flags: guesses.flags,
                mistyped: guesses.mistyped,
            },
        }
    }
}

impl From<Reading> for WithBits {
    fn from(mut reading: Reading) -> Self {
        let run = |BitRun {
                       name, role, binary, ..
                   }| Run { name, role, binary };
        Self {
            also: take(&mut reading.also)
                .into_iter()
                .map(Self::from)
                .collect(),
            bits: reading.bits().into_iter().map(run).collect(),
            reading,
        }
    }
}
