//! The `shards` setting: names, old IDs, tables by time, and growing.

use nivid::config::Scope;
use nivid::query::{Reshard, Route, TimeSpan};
use nivid::{Id, Nivid};
use proptest::prelude::*;

use crate::{assert_refused, at, preset};

const SHARDED: &str = "layout = 'sharded'";

fn with_plan(kind: &str, plan: &str) -> nivid::Result<Nivid> {
    Nivid::from_text(&format!("[generators.it]\n{kind}\nshards = {{ {plan} }}"))
}

#[test]
fn patterns_give_the_names() {
    for (plan, names) in [
        ("count = '4x8'", "1 1"),
        (
            "count = '4x8', database = 'd{database}', table = 't{table:2}'",
            "d1 t01",
        ),
        ("count = '4x8', table = 't{shard:4}'", "1 t0009"),
        ("count = '4x8', table = 't{table}'", "1 t1"),
        (
            "count = '1x8', database = 'shop', table = 't{table}'",
            "shop t1",
        ),
        ("count = 16, table = 't{table}'", "t9"),
    ] {
        let nivid = with_plan(SHARDED, plan).unwrap();
        let place = nivid.shards("it").unwrap().route_key("1001").unwrap();
        assert_eq!(place.to_string(), names);
    }
}

#[test]
fn names_that_would_mislead_are_refused() {
    for (plan, phrase) in [
        ("count = '4x8', table = 't{database}'", "would both be"),
        ("count = 4, database = 'shop'", "would both be"),
        (
            "count = '4x8', database = 'shop', table = 't{shard}'",
            "1x32",
        ),
        (
            "count = '4x1', database = 'd{table}', table = 't{shard}'",
            "4 databases one name",
        ),
        ("count = '4x8', database = 'd{shard}'", "several names"),
        ("count = 4, table = 't {shard}'", "only letters"),
        ("count = 4, every = 'day'", "either"),
        ("every = 'month', table = 't{date:%m}'", "two months"),
        ("every = 'month', table = 't{date:%Y%m%d}'", "several names"),
        ("every = 'week', table = 't{date:%Y%V}'", "%Gw%V"),
    ] {
        assert_refused(with_plan(SHARDED, plan), &[phrase]);
    }
}

#[test]
fn an_id_from_before_the_layout_is_refused() {
    let route = |plan, id| {
        let nivid = with_plan(SHARDED, plan).unwrap();
        nivid.shards("it")?.route(Id::new(id)).map(|it| it.shard)
    };
    assert_refused(route("count = 8", 12345), &["before the layout", "its key"]);
    assert_refused(
        route("every = 'year', table = 't{date:%Y}'", 12345),
        &["first second"],
    );
    assert_eq!(route("count = 8", 1000 << 22).unwrap(), Some(0));
    assert_eq!(route("count = 8, first_id = 0", 12345).unwrap(), Some(1));
    assert_refused(
        route("count = 8, since = '2026-02'", 1000 << 22),
        &["since"],
    );
    for since in ["2026-01-01", "2020"] {
        let nivid = with_plan(SHARDED, &format!("count = 8, since = '{since}'")).unwrap();
        let routed = nivid.shards("it").unwrap().route(Id::new(12345));
        assert_refused(routed, &["first second"]);
    }
}

#[test]
fn a_span_that_starts_before_the_layout_says_so() {
    for kind in ["", "kind = 'ulid'"] {
        let plan = "every = 'month', table = 't{date:%Y%m}', since = '2026-06'";
        let nivid = with_plan(kind, plan).unwrap();
        for (from, is_noted) in [("2026-05", true), ("2026-06", false)] {
            let span = TimeSpan {
                from: from.into(),
                to: "2026-08".into(),
                ..TimeSpan::default()
            };
            let found = Route::default().span(Scope::all(nivid.settings()), &span, str::to_owned);
            let notes = found.unwrap().notes.join("\n");
            assert_eq!(notes.contains("older rows"), is_noted, "{kind} {from}");
        }
    }
}

#[test]
fn a_part_moves_only_if_its_two_ends_print_differently() {
    let counts = ["4", "8", "1x4", "4x1", "2x2", "1x8", "2x4", "4x2", "8x1"];
    let databases = [
        "",
        "database = 'd',",
        "database = 'd{database}',",
        "database = 'd{shard}',",
    ];
    let tables = [
        "",
        "table = 't',",
        "table = 't{table}',",
        "table = 't{shard}',",
    ];
    let mut compared = 0;
    for (database, table) in databases
        .iter()
        .flat_map(|it| tables.map(|table| (it, table)))
    {
        for (from, to) in counts.iter().flat_map(|from| counts.map(|to| (from, to))) {
            let Ok(nivid) = with_plan("", &format!("{database} {table} count = '{from}'")) else {
                continue;
            };
            let grow = Reshard {
                to: to.into(),
                ..Reshard::default()
            };
            let parts = grow.run(Scope::all(nivid.settings())).map(|it| it.parts);
            for part in parts.unwrap_or_default() {
                let is_same = part.from.to_string() == part.to.to_string();
                assert!(
                    !(part.moves && is_same),
                    "{database} {table} {from} to {to}: {part:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 1000, "{compared}");
}

#[test]
fn a_span_s_tables_hold_their_bounds_when_the_clocks_change() {
    for (kind, zone, day, next, hours) in [
        ("", "America/New_York", "2026-03-08", "2026-03-09", 23),
        (
            "tick = '7s'",
            "America/New_York",
            "2026-11-01 00:30",
            "2026-11-02",
            24,
        ),
        (
            "kind = 'uuid7'",
            "Pacific/Chatham",
            "2026-04-05",
            "2026-04-06",
            24,
        ),
        (
            "kind = 'ulid'",
            "Pacific/Chatham",
            "2026-09-27",
            "2026-09-28",
            24,
        ),
    ] {
        let plan = format!("every = 'hour', zone = '{zone}', table = 't{{date:%Y%m%d%H}}'");
        let nivid = with_plan(kind, &plan).unwrap();
        let span = TimeSpan {
            from: day.into(),
            to: next.into(),
            ..TimeSpan::default()
        };
        let found = Route::default().span(Scope::all(nivid.settings()), &span, str::to_owned);
        let (tables, plan) = (found.unwrap().tables, nivid.shards("it").unwrap());
        assert_eq!(tables.len(), hours, "{zone} {day}");
        for part in &tables {
            assert_eq!(plan.route_text(&part.min).unwrap(), part.destination);
            assert_eq!(plan.route_text(&part.max).unwrap(), part.destination);
        }
    }
}

#[test]
fn doubling_the_tables_changes_no_database_only_if_interleaved() {
    for (interleave, share) in [(false, 0.75), (true, 0.0)] {
        let nivid = with_plan(
            SHARDED,
            &format!("count = '4x8', interleave = {interleave}"),
        )
        .unwrap();
        let grow = |to: &str| {
            Reshard {
                to: to.into(),
                ..Reshard::default()
            }
            .run(Scope::all(nivid.settings()))
        };
        assert_eq!(grow("4x16").unwrap().share_changing_database, share);
        assert_refused(grow("4x12"), &["power of two"]);
        assert_refused(grow("4x4"), &["merge"]);
    }
}

proptest! {
    #[test]
    fn each_id_moves_from_its_old_route_to_its_new_one(
        (databases, tables, wider, deeper) in (1..6u64, 1..6u64, 1..4u64, 1..4u64),
        interleave: bool,
        low in 0..1u64 << 50,
    ) {
        let id = Id::new(preset("snowflake").make(at("2026-01-01"), &[]).unwrap().as_u64() + low);
        let to = format!("{}x{}", databases * wider, tables * deeper);
        let [old, new] = [&format!("{databases}x{tables}"), &to].map(|count| {
            let names = "database = 'd{database}', table = 't{table}'";
            with_plan("", &format!("count = '{count}', interleave = {interleave}, {names}")).unwrap()
        });
        let plan = Reshard { to, ..Reshard::default() }.run(Scope::all(old.settings())).unwrap();
        let [before, after] = [&old, &new].map(|it| it.shards("it").unwrap().route(id).unwrap());
        let parts = Vec::from_iter(plan.parts.iter().filter(|part| part.to == after));
        prop_assert_eq!(parts.len(), 1);
        prop_assert_eq!(&parts[0].from, &before);
        prop_assert_eq!(parts[0].moves, before.to_string() != after.to_string());
        prop_assert_eq!(parts[0].changes_database, before.database != after.database);
    }
}
