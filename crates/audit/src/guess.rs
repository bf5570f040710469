//! The layouts that some integers could have.

use nivid::layout::plausible_presets;
use nivid::time::{format_duration, format_time};
use nivid::{Id, Layout, vesta};

use crate::options::Candidate;
use crate::report::Plausible;
use crate::shape::Shape;
use crate::shell::flag;
use crate::speed::sample;

const SAMPLES: usize = 99;
const DAY_MS: i64 = 86_400_000;

/// The layouts in which most IDs have a plausible time: `configured` first, then the other presets
/// by nearness to now.
pub(crate) fn plausible(
    sorted: &[u64],
    configured: &[Candidate],
    now_unix_ms: i64,
) -> Vec<Candidate> {
    let middle = Id::new(sorted[(sorted.len() - 1) / 2]);
    let presets = plausible_presets(middle, now_unix_ms).into_iter();
    let presets = presets
        .map(|decoded| Candidate::new(decoded.layout().clone(), None))
        .filter(|preset| configured.iter().all(|it| it.layout != preset.layout));
    configured
        .iter()
        .cloned()
        .chain(presets)
        .filter(|candidate| suits(&candidate.layout, sorted, now_unix_ms))
        .collect()
}

/// A note, if the name of `layout` leaves open others that suit the IDs too.
pub(crate) fn doubt(layout: &Layout, sorted: &[u64], now_unix_ms: i64) -> Option<String> {
    let rivals = vesta::rivals(layout).into_iter();
    let rivals = rivals.filter(|rival| suits(rival, sorted, now_unix_ms));
    let rivals = rivals.filter_map(|rival| describe(&Candidate::new(rival, None), sorted));
    let rivals = rivals.map(|it| format!("{} ({} to {})", it.flags, it.first, it.last));
    let rivals = rivals.collect::<Vec<_>>().join(" or ");
    (!rivals.is_empty()).then(|| {
        format!(
            "`{layout}` counts from 2015, and Vesta's last version from 2018; if that made these \
             IDs, the times are years too early: give {rivals}"
        )
    })
}

/// Whether most of the IDs have a plausible time in `layout`.
fn suits(layout: &Layout, sorted: &[u64], now_unix_ms: i64) -> bool {
    let samples = sample(sorted, SAMPLES);
    let readings = (samples.clone()).filter_map(|id| layout.decode(Id::new(id)).ok());
    // Every small number falls on the first day of every layout.
    let plausible = readings.filter(|reading| {
        reading.is_plausible(now_unix_ms) && reading.unix_ms() - layout.epoch_unix_ms() >= DAY_MS
    });
    plausible.count() * 2 >= samples.count()
}

/// The one of the layout's formats that most of `ids` fit.
pub(crate) fn shape(layout: &Layout, ids: &[u64]) -> Shape {
    let formats = layout.formats().into_iter().map(Shape::new);
    formats
        .max_by_key(|shape| sample(ids, SAMPLES).filter(|&id| shape.fits(id)).count())
        .expect("a layout has a format")
}

/// How to name `candidate`, and the times that it gives to those of `ids` that fit it.
pub(crate) fn describe(candidate: &Candidate, ids: &[u64]) -> Option<Plausible> {
    let Candidate { layout, generator } = candidate;
    let shape = shape(layout, ids);
    let ticks = ids.iter().filter(|&&id| shape.fits(id));
    let ticks = ticks.map(|&id| shape.tick(id));
    let time = |tick| format_time(shape.layout.unix_ms_of_tick(tick));
    let flags = match generator {
        Some(name) => flag("generator", name),
        None if Layout::preset(layout.name()).is_ok_and(|it| it == *layout) => {
            flag("layout", layout.name())
        }
        None => [
            flag("layout", layout.name()),
            flag("epoch", format_time(layout.epoch_unix_ms())),
            flag("tick", format_duration(layout.tick())),
        ]
        .join(" "),
    };
    Some(Plausible {
        name: layout.name().to_owned(),
        generator: generator.clone(),
        flags,
        first: time(ticks.clone().min()?),
        last: time(ticks.max()?),
    })
}
