//! What holds for every layout, ID and time.

use std::time::Duration;

use nivid::layout::{Role, plausible_presets};
use nivid::time::{format_time, parse_duration, parse_epoch, parse_time};
use nivid::{Encoding, Id, Layout};
use proptest::prelude::*;
use proptest::sample::subsequence;

const ENCODINGS: [Encoding; 3] = [Encoding::Decimal, Encoding::Hex, Encoding::Base32];

/// Any fields in any order and up to 64 bits, with any epoch and one of `ticks_us`.
pub(crate) fn layouts(ticks_us: impl Strategy<Value = u64>) -> impl Strategy<Value = Layout> {
    let others = subsequence(vec!["node", "sequence", "shard", "region"], 0..=4);
    let names = others.prop_map(|names| [names, vec!["time"]].concat());
    let widths = prop::array::uniform5(1..=64usize);
    let epochs = -60_000_000_000_000..250_000_000_000_000i64;
    (names.prop_shuffle(), widths, epochs, ticks_us).prop_map(|(names, widths, epoch, tick)| {
        let mut spare = 64 - names.len();
        let mut fields = Vec::new();
        for (name, width) in names.iter().zip(widths) {
            let extra = (width - 1).min(spare);
            spare -= extra;
            fields.push(format!("{name}:{}", 1 + extra));
        }
        Layout::custom(&fields.join(","), epoch, Duration::from_micros(tick)).unwrap()
    })
}

fn any_tick() -> impl Strategy<Value = u64> {
    prop_oneof![1..3000u64, 1..=86_400_000_000u64]
}

fn time_within(layout: &Layout, seed: u64) -> i64 {
    let span = layout.end_unix_ms().abs_diff(layout.epoch_unix_ms());
    layout.epoch_unix_ms().wrapping_add_unsigned(seed % span)
}

fn fields_from(layout: &Layout, seed: u64) -> Vec<(&str, u64)> {
    let id = Id::new(seed >> 1);
    let fields = layout
        .fields()
        .iter()
        .filter(|field| field.role() != Role::Time);
    fields
        .map(|field| (field.name(), field.value_in(id)))
        .collect()
}

proptest! {
    #[test]
    fn a_made_id_is_positive_and_decodes_to_its_fields_and_tick(
        layout in layouts(any_tick()),
        (when, what) in any::<(u64, u64)>(),
    ) {
        let (unix_ms, fields) = (time_within(&layout, when), fields_from(&layout, what));
        let id = layout.make(unix_ms, &fields).unwrap();
        prop_assert!(id.as_i64() >= 0 && id <= layout.max_id());
        let decoded = layout.decode(id).unwrap();
        prop_assert_eq!(decoded.fields().collect::<Vec<_>>(), fields);
        let early_ms = unix_ms - decoded.unix_ms();
        prop_assert!((0..=layout.tick().as_millis() as i64 + 1).contains(&early_ms));
    }

    #[test]
    fn a_range_holds_exactly_the_ids_of_its_ticks(
        layout in layouts((1..5000u64).prop_map(|ms| ms * 1000)),
        (a, b, c, what) in any::<(u64, u64, u64, u64)>(),
    ) {
        let [a, b, probe] = [a, b, c].map(|seed| time_within(&layout, seed));
        let (from, last) = (a.min(b), a.max(b));
        let fields = fields_from(&layout, what);
        let above = layout.fields().iter().take_while(|field| field.role() != Role::Time).count();
        let range = layout.range(from, last + 1, &fields[..above]).unwrap();

        let ticks = layout.tick_at(from).unwrap()..=layout.tick_at(last).unwrap();
        for unix_ms in [from - 1, from, probe, last, last + 1] {
            if let Ok(tick) = layout.tick_at(unix_ms) {
                let id = layout.make(unix_ms, &fields).unwrap();
                prop_assert_eq!(range.contains(&id), ticks.contains(&tick));
            }
        }
        prop_assert_eq!(*range.start(), layout.make(from, &fields[..above]).unwrap());
        prop_assert_eq!(layout.decode(*range.end()).unwrap().tick(), *ticks.end());
    }

    #[test]
    fn a_layout_is_rebuilt_from_its_parts(layout in layouts(any_tick())) {
        let (epoch, tick) = (layout.epoch_unix_ms(), layout.tick());
        prop_assert_eq!(Layout::from_parts(&layout.spec(), Some(epoch), Some(tick)).unwrap(), layout);
    }

    #[test]
    fn any_bits_decode_to_a_time_after_the_epoch_or_are_too_wide(
        layout in layouts(any_tick()),
        (bits, now) in any::<(u64, i64)>(),
    ) {
        match layout.decode(Id::new(bits)) {
            Ok(decoded) => prop_assert!(decoded.unix_ms() >= layout.epoch_unix_ms()),
            Err(_) => prop_assert!(bits >> layout.bits() > 0),
        }
        for reading in plausible_presets(Id::new(bits), now) {
            prop_assert!(reading.is_plausible(now));
        }
    }

    #[test]
    fn encodings_read_what_they_write(bits: u64, shift in 0..64u32) {
        let id = Id::new(bits >> shift);
        for encoding in ENCODINGS {
            prop_assert_eq!(encoding.parse(&encoding.encode(id)).unwrap(), id);
        }
        prop_assert_eq!(Encoding::Hex.encode(id), format!("{:016x}", id.as_u64()));
        prop_assert_eq!(id.as_i64().to_string().parse::<Id>().unwrap(), id);
    }

    #[test]
    fn fixed_width_text_sorts_as_the_number(a: u64, difference: u64, shift in 0..64u32) {
        let (a, b) = (Id::new(a), Id::new(a ^ (difference >> shift)));
        for encoding in [Encoding::Hex, Encoding::Base32] {
            prop_assert_eq!(encoding.encode(a).cmp(&encoding.encode(b)), a.cmp(&b));
        }
    }

    #[test]
    fn a_written_time_is_read_back(unix_ms in -60_000_000_000_000..250_000_000_000_000i64) {
        prop_assert_eq!(parse_time(&format_time(unix_ms), None).unwrap(), unix_ms);
    }

    #[test]
    fn errors_about_any_text_are_safe_to_print(
        text in "(time:|2026-01-01|0x|[0-9]{1,22}|[-+:,. TZes\x1b\n]|.){0,8}",
    ) {
        let mut errors = ENCODINGS.map(|encoding| encoding.parse(&text).err()).to_vec();
        errors.extend([
            Layout::from_parts(&text, Some(0), None).err(),
            parse_time(&text, None).err(),
            parse_time("2026-01-01", Some(&text)).err(),
            parse_epoch(&text).err(),
            parse_duration(&text).err(),
        ]);
        for error in errors.into_iter().flatten() {
            prop_assert!(!error.message().contains(char::is_control), "{error:?}");
        }
    }
}
