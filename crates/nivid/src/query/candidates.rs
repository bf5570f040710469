//! The plausible readings of a bare integer, the likeliest first.

use nivid_core::format::{Form, Format, Reading};
use nivid_core::layout::{is_plausible_time, plausible_presets};
use nivid_core::{Encoding, Id};

const HOUR_MS: u64 = 3_600_000;
const DAY_MS: u64 = 24 * HOUR_MS;

/// What speaks for a reading, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// A generator puts it within an hour of now, which is seldom chance.
    FreshInGenerator,
    FreshInPreset,
    /// A generator gives it a plausible time or date.
    Dated,
    /// It has the shape of a serial without a date.
    Shaped,
    /// It is too small for any preset, and there is a counter.
    Counted,
    /// It lies on the first day of a generator's layout, as every small number does.
    FirstDay,
    Preset,
}

/// The readings in order, each with what speaks for it.
pub(super) struct Candidates(Vec<(Evidence, Reading)>);

impl Candidates {
    /// `id` is `text`, read in `encoding`.
    pub(super) fn find(
        text: &str,
        id: Id,
        encoding: Encoding,
        generators: &[Format],
        now: i64,
    ) -> Self {
        let distance = |reading: &Reading| reading.unix_ms.map(|it| it.abs_diff(now));
        let is_fresh = |reading: &Reading| distance(reading).is_some_and(|it| it <= HOUR_MS);
        let presets = plausible_presets(id, now);

        let read = |format: &Format| {
            let (evidence, mut reading) = match &format.form {
                Form::Bits(bits) => {
                    let decoded = bits.layout.decode(id).ok();
                    let decoded = decoded.filter(|it| it.is_plausible(now))?;
                    match decoded.unix_ms().abs_diff(bits.layout.epoch_unix_ms()) {
                        ..DAY_MS => (Evidence::FirstDay, decoded.into()),
                        _ => (Evidence::Dated, decoded.into()),
                    }
                }
                Form::Serial(_) => {
                    let reading = format.decode(text, encoding).ok()?;
                    match reading.unix_ms {
                        Some(start) if !is_plausible_time(start, now) => return None,
                        Some(_) => (Evidence::Dated, reading),
                        None => (Evidence::Shaped, reading),
                    }
                }
                Form::Counter if presets.is_empty() && id.as_i64() >= 0 => {
                    (Evidence::Counted, format.decode(text, encoding).ok()?)
                }
                _ => return None,
            };
            reading.generator.clone_from(&format.generator);
            // What holds for the integer is said once, for all of its readings.
            reading.flags.clear();
            match is_fresh(&reading) {
                true => Some((Evidence::FreshInGenerator, reading)),
                false => Some((evidence, reading)),
            }
        };
        let mut found = Vec::from_iter(generators.iter().filter_map(read));
        found.sort_by_key(|(_, reading)| distance(reading));
        found.extend(presets.into_iter().map(Reading::from).map(|reading| {
            match is_fresh(&reading) {
                true => (Evidence::FreshInPreset, reading),
                false => (Evidence::Preset, reading),
            }
        }));
        // The sort is stable, so the generators and the presets each keep their order.
        found.sort_by_key(|(evidence, _)| *evidence);
        Self(found)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a generator reads it, and is not the first.
    pub(super) fn is_contested(&self) -> bool {
        let mut others = self.0.iter().skip(1);
        others.any(|(_, reading)| reading.generator.is_some())
    }

    /// Whether one has more in its favour than that the number fits.
    pub(super) fn has_likely_one(&self) -> bool {
        (self.0.first()).is_some_and(|(evidence, _)| *evidence <= Evidence::Shaped)
    }

    /// The readings, with those of one time merged into the first.
    pub(super) fn merged(self) -> Vec<Reading> {
        let mut merged = Vec::<Reading>::new();
        for (_, reading) in self.0 {
            let same_time =
                |it: &&mut Reading| it.unix_ms.is_some() && it.unix_ms == reading.unix_ms;
            match merged.iter_mut().find(same_time) {
                Some(first) if reading.generator.is_none() && first.fields == reading.fields => {}
                Some(first) => first.also.push(reading),
                None => merged.push(reading.doubting_the_future()),
            }
        }
        merged
    }
}
