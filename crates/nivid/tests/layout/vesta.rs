//! Vesta's rules, against what its own code returned.
//!
//! The numbers come from commits 8964e52 (2015), 2e3824b (2017) and dfbcd8c (2018) of
//! vesta-id-generator, with the machine ID 1021.

use nivid::Id;
use nivid::config::{Scope, Settings};
use nivid::layout::plausible_presets;
use nivid::query::{Decode, Decoding, LayoutChoice};
use nivid::vesta::Generation::{Of2015, Of2017, Of2018};
use nivid::vesta::{Embedded, Generation, MakeId, Parts, Vesta};

use super::{assert_refused, at, preset};

/// The generation, type and method of a service; its third ID; and what `expId` and `transTime`
/// made of that: the method, type and version, the time, and the Unix milliseconds.
type Issued = (Generation, u64, u64, u64, [u64; 3], u64, i64);

#[rustfmt::skip]
#[expect(clippy::unreadable_literal, reason = "as Vesta printed them")]
const ISSUED: [Issued; 15] = [
    (Of2015, 0, 0, 1149941076037992450, [0, 0, 0], 378867294,    1798908894000),
    (Of2015, 0, 2, 3455784085251686402, [2, 0, 0], 378867294,    1798908894000),
    (Of2015, 1, 1, 6914539288029908994, [1, 1, 0], 378867294292, 1798908894292),
    (Of2017, 0, 0, 406805661460990973,  [0, 0, 0], 378867296,    1798908896000),
    (Of2017, 0, 2, 2712648670674684925, [2, 0, 0], 378867296,    1798908896000),
    (Of2017, 1, 1, 6161878677472676861, [1, 1, 0], 378867296637, 1798908896637),
    (Of2018, 0, 0, 305128325829889021,  [0, 0, 0], 284172898,    1798908898000),
    (Of2018, 0, 1, 1458049830436735997, [1, 0, 0], 284172898,    1798908898000),
    (Of2018, 0, 2, 2610971335043582973, [0, 1, 0], 284172898,    1798908898000),
    (Of2018, 1, 0, 2603819890792991741, [0, 1, 0], 284172898845, 1798908898845),
    (Of2018, 1, 1, 3756741395399838717, [1, 1, 0], 284172898845, 1798908898845),
    (Of2018, 1, 2, 2603819890792991741, [0, 1, 0], 284172898845, 1798908898845),
    (Of2018, 2, 0, 4801576508066813,    [0, 0, 1], 284172898,    1798908898000),
    (Of2018, 2, 1, 5927476414909437,    [1, 0, 1], 284172898,    1798908898000),
    (Of2018, 2, 2, 7053376321752061,    [0, 1, 1], 284172898,    1798908898000),
];

const CALLS: [&[i64]; 5] = [
    &[77, 5],
    &[77, 5, 9],
    &[1, 77, 5, 9],
    &[1, 0, 77, 5, 9],
    &[1, 0, 1, 77, 5, 9],
];

/// What `CALLS` gave in a service of this generation and type, with the method 2.
#[rustfmt::skip]
#[expect(clippy::unreadable_literal, reason = "as Vesta printed them")]
const MADE: [(Generation, u64, [i64; 5]); 7] = [
    (Of2015, 0, [3455386814180753413, 2392537302045818889, 1239615797438971913, 4698380311254275081, -7983756239415803895]),
    (Of2015, 1, [8067072832527479813, 7004223320467969033, 5851301815861122057, 4698380311254275081, -7983756239415803895]),
    (Of2017, 0, [2305843091891820541, 2305843091891819529, 1152921587284972553, 4611686018508133385, -8070450449569803255]),
    (Of2017, 1, [6917529027721828349, 6917529027721827337, 5764607523114980361, 4611686018508133385, -8070450449569803255]),
    (Of2018, 0, [2305843091891820541, 2305843091891819529, 1152921587284972553, 2305843091891819529, 5764607605712360457]),
    (Of2018, 1, [2305843009294440445, 2305843009294439433, 3458764513901286409, 2305843009294439433, 5764607523114980361]),
    (Of2018, 2, [6755399521802237, 6755399521801225, 5629499614958601, 2251799894430729, 5629499614958601]),
];

fn service(generation: Generation, id_type: u64, method: u64) -> Vesta {
    Vesta::new(&generation.format(id_type, method, 0).unwrap())
}

#[test]
fn each_generation_packs_and_reads_as_vesta_did() {
    for (generation, id_type, method, id, marks, time, unix_ms) in ISSUED {
        let (id, format) = (Id::new(id), generation.format(id_type, method, 0).unwrap());
        let fields = format.fields(&[("machine", 1021), ("sequence", 2)], 0);
        assert_eq!(format.layout.make(unix_ms, &fields).unwrap(), id);
        assert_eq!(format.layout.decode(id).unwrap().unix_ms(), unix_ms);
        assert!(format.layout.can_issue());

        let vesta = Vesta::new(&format);
        let [gen_method, id_type, version] = marks;
        let (machine, seq) = (1021, 2);
        let parts = Parts {
            gen_method,
            machine,
            seq,
            time,
            id_type,
            version,
        };
        assert_eq!(vesta.explain(id).unwrap(), parts);
        assert_eq!(vesta.unix_ms(time).unwrap(), unix_ms);
    }
}

#[test]
fn make_id_takes_its_arguments_as_each_generation_did() {
    for (generation, id_type, made) in MADE {
        let vesta = service(generation, id_type, 2);
        for (arguments, expected) in CALLS.into_iter().zip(made) {
            let mut call = vesta.arguments(arguments).unwrap();
            assert_eq!(vesta.lacks_machine(&call), arguments.len() == 2);
            call.machine.get_or_insert(1021);
            let id = vesta.make(&call).unwrap();
            assert_eq!(id.as_i64(), expected, "{generation:?} {arguments:?}");
            assert_eq!(vesta.explain(id).unwrap().seq, call.seq);
        }
    }
}

#[test]
fn what_vesta_would_garble_is_refused() {
    let (middle, short) = (service(Of2017, 0, 0), service(Of2018, 2, 0));
    let make = |vesta: &Vesta, arguments: &[i64]| vesta.make(&vesta.arguments(arguments)?);
    assert_refused(make(&middle, &[1, 1, 1024]), &["machine=1024", "0 to 1023"]);
    assert_refused(make(&middle, &[1, -1, 1]), &["seq is -1"]);
    assert_refused(make(&middle, &[2, 0, 1, 1, 1]), &["type=2", "0 to 1"]);
    assert_refused(make(&middle, &[1]), &["2 to 6"]);
    assert_refused(make(&middle, &[1, 1]), &["machine is missing"]);
    assert_refused(make(&short, &[1, 1024, 1]), &["seq=1024"]);
    assert_refused(make(&short, &[4, 1, 1, 1]), &["genMethod=4"]);
    assert_refused(short.explain(Id::new(1 << 53)), &["54 bits"]);
    assert_refused(short.unix_ms(-1), &["time=-1", "0 to 1073741823"]);
    assert_refused(Of2017.format(2, 0, 0), &["type=2"]);
    assert_refused("2016".parse::<Generation>(), &["2015, 2017 or 2018"]);
}

#[test]
fn another_layout_keeps_its_constants() {
    let mut format = nivid::format::BitFormat::from(preset("twitter"));
    format.constants.push(("datacenter".to_owned(), 3));
    let call = MakeId {
        time: 7,
        seq: 2,
        machine: Some(5),
        ..MakeId::default()
    };
    let id = Vesta::new(&format).make(&call).unwrap();
    assert_eq!(id.as_u64(), 7 << 22 | 3 << 17 | 5 << 12 | 2);
}

#[test]
fn a_guess_starts_with_the_true_time_of_a_recent_id() {
    for (generation, id_type, method, id, .., unix_ms) in ISSUED {
        let layout = generation.format(id_type, method, 0).unwrap().layout;
        let first = &plausible_presets(Id::new(id), unix_ms + 600_000)[0];
        assert_eq!(first.layout().spec(), layout.spec());
        assert_eq!(first.unix_ms(), unix_ms);
    }
}

#[test]
fn the_name_vesta_gives_no_early_time_in_silence() {
    let decode = |layout: &str, id: Id| {
        let choice = LayoutChoice {
            layout: Some(layout.to_owned()),
            ..LayoutChoice::default()
        };
        let decode = Decode {
            choice,
            ..Decode::default()
        };
        let decoder = decode.decoder(Scope::all(&Settings::default())).unwrap();
        match decoder.decode(&id.to_string()).unwrap() {
            Decoding::Known(reading) => reading,
            guessed @ Decoding::Guessed(_) => panic!("{guessed:?}"),
        }
    };
    let time = at("2022-05-01");
    for name in ["seconds", "milliseconds", "short"].map(|it| format!("vesta-2018-{it}")) {
        let id = preset(&name).make(time, &[]).unwrap();
        let reading = decode("vesta", id);
        assert_eq!(reading.flags.last().unwrap().flag, "ambiguous");
        let rival = reading.also.iter().find(|it| it.layout == name).unwrap();
        assert_eq!(rival.unix_ms, Some(time));
        assert!(decode(&name, id).also.is_empty());
    }
    // Read as of 2018, a new ID of the middle generation would lie in the future.
    let new = preset("vesta-max-peak").make(nivid::time::now_unix_ms(), &[]);
    assert!(decode("vesta", new.unwrap()).also.is_empty());
}

fn embedded(generation: Option<&str>, type_name: Option<&str>, factory_type: u64) -> Embedded {
    Embedded {
        generation: generation.map(str::to_owned),
        type_name: type_name.map(str::to_owned),
        type_number: Some(factory_type),
        is_from_factory: type_name.is_none(),
        ..Embedded::default()
    }
}

#[test]
fn an_embedded_services_layout_is_never_guessed() {
    let layout = |service: Embedded| {
        let replacement = service.replacement()?;
        let properties = replacement.properties("7");
        let properties = properties.iter().map(|(key, text)| (&**key, &**text));
        let settings = Settings::from_properties(properties)?;
        let read = settings.generator(Some(replacement.generator))?.layout();
        assert_eq!(read, Some(&replacement.format.layout));
        Ok(replacement.format.layout)
    };
    let stated = Embedded {
        stated_type: Some("milliseconds".to_owned()),
        ..embedded(Some("2017"), None, 1)
    };
    for (service, expected) in [
        (embedded(Some("2017"), None, 0), "vesta-max-peak"),
        (embedded(Some("2017"), Some("seconds"), 0), "vesta-max-peak"),
        (stated, "vesta-min-granularity"),
        (embedded(Some("2018 "), None, 1), "vesta-2018-milliseconds"),
        (embedded(None, None, 2), "vesta-2018-short"),
        (embedded(None, Some("short_id"), 0), "vesta-2018-short"),
        (embedded(Some("2015"), None, 1), "vesta-2015"),
    ] {
        assert_eq!(layout(service).unwrap().spec(), preset(expected).spec());
    }
    for (service, words) in [
        (embedded(None, None, 0), "transTime(0)"),
        (embedded(None, Some("seconds"), 0), "is not set"),
        (embedded(Some("2016"), None, 0), "transTime(0)"),
        (embedded(Some("2018"), Some("max-peak"), 0), "had no type"),
        (embedded(Some("2017"), None, 2), "had no type 2"),
        (embedded(Some("2017"), None, 1), "vesta.id-type"),
        (embedded(Some("2018"), None, 3), "0 to 2"),
        (embedded(Some("2018"), Some("minutes"), 0), "short_id"),
    ] {
        assert_refused(layout(service), &[words]);
    }
}

#[test]
fn a_replacement_leaves_the_present_tick_to_vesta() {
    for (id_type, into_second, wait) in [(0, 0, 1000), (0, 999, 1), (1, 500, 1)] {
        let replacement = embedded(Some("2018"), None, id_type).replacement().unwrap();
        let handover = replacement.handover(at("2026-06-01") + into_second);
        assert_eq!(handover.unwrap().as_millis(), wait);
    }
}
