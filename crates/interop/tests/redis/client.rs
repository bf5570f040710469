//! The generator that calls the script.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_lite::future::{block_on, zip};
use nivid::{ErrorKind, Id};
use nivid_interop::RedisScript;
use nivid_testbed::Redis;
use nix::sys::signal::Signal;

use crate::{Faked, NEW_YEAR, repeats};

fn on(servers: &[Redis]) -> RedisScript {
    let mut builder = RedisScript::builder("t", 3);
    for (server, offset) in servers.iter().zip(0..) {
        builder = builder.server(server.url(), offset);
    }
    builder.open().unwrap()
}

fn offsets_used(ids: &RedisScript) -> Vec<u64> {
    let offsets = (0..9).map(|_| ids.next_id().unwrap().as_u64() % 1024 % 3);
    Vec::from_iter(BTreeSet::from_iter(offsets))
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn it_goes_round_the_servers_and_past_dead_and_silent_ones() {
    let mut servers = [(); 3].map(|()| Redis::start(&[]));
    let ids = on(&servers);
    assert_eq!(offsets_used(&ids), [0, 1, 2]);
    servers[0].cli(&["SCRIPT", "FLUSH"]);
    servers[2].cli(&["CLIENT", "KILL", "TYPE", "normal"]);
    assert_eq!(offsets_used(&ids), [0, 1, 2]);

    servers[1].daemon.kill();
    servers[2].daemon.signal(Signal::SIGSTOP);
    assert_eq!(offsets_used(&ids), [0]);

    servers.iter_mut().for_each(|server| server.daemon.kill());
    let error = ids.next_id().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable);
    assert!(error.retry_after().is_some());
    assert!(servers.iter().all(|it| error.message().contains(&it.url())));
    servers[1].daemon.start();
    assert_eq!(offsets_used(&ids), [1]);
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn batches_are_unique_and_in_the_exact_shard_of_their_key() {
    let servers = [(); 2].map(|()| Redis::start(&[]));
    let ids = on(&servers).with_key("9007199254740997").unwrap();
    let mut batches = [(); 2].map(|()| vec![Id::default(); 5000]);
    let [first, second] = &mut batches;
    let (a, b) = block_on(zip(ids.fill_async(first), ids.fill_async(second)));
    a.and(b).unwrap();
    let all = batches.concat();
    assert_eq!(repeats(&all), 0);
    assert!(all.iter().all(|id| (id.as_u64() >> 10) % 4096 == 5));
}

#[test]
#[ignore = "needs Redis and libfaketime; run scripts/test"]
fn at_the_bound_it_waits_for_the_clock_and_then_gives_up() {
    let server = Faked::start(NEW_YEAR);
    let builder = RedisScript::builder("t", 512).server(server.redis.url(), 0);
    let patient = builder.clone().open().unwrap();
    patient.fill(&mut [Id::default(); 1001]).unwrap();

    let hasty = builder.timeout(Duration::from_secs(1)).open().unwrap();
    let error = hasty.next_id().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ClockBehind, "{error}");

    let waiting = std::thread::spawn(move || patient.next_id());
    server.clock.set("2030-01-01 00:00:01");
    waiting.join().unwrap().unwrap();
}

#[test]
#[ignore = "needs Redis; run scripts/test"]
fn a_server_that_has_another_offset_is_an_error() {
    let servers = [Redis::start(&[])];
    on(&servers).next_id().unwrap();
    let wrong = RedisScript::builder("t", 3).server(servers[0].url(), 1);
    let wrong = wrong.open().unwrap();
    let errors = [wrong.next_id().err(), wrong.status().remove(0).trouble];
    for error in errors.map(Option::unwrap) {
        assert_eq!(error.kind(), ErrorKind::DefinitionMismatch);
        assert!(error.message().contains("stride 3, offset 0"), "{error}");
    }
}

#[test]
fn settings_that_could_repeat_ids_are_refused() {
    let (a, b) = ("redis://:hunter2@127.0.0.1:1", "redis://127.0.0.1:2");
    let of = |stride| RedisScript::builder("t", stride);
    for (builder, phrase) in [
        (
            of(3).server(a, 1).server(b, 1),
            "two servers have the offset 1",
        ),
        (of(3).server(a, 0).server(a, 1), "listed twice"),
        (of(3).server(a, 3), "from 0 to 2"),
        (of(0).server(a, 0), "from 1 to 512"),
        (of(513).server(a, 0), "from 1 to 512"),
        (of(1), "no server"),
        (of(1).server("redis+cluster://127.0.0.1:1", 0), "Cluster"),
        (of(1).server("mysql://a:hunter2@127.0.0.1:1", 0), "redis"),
    ] {
        let message = builder.open().unwrap_err().to_string();
        assert!(
            message.contains(phrase) && !message.contains("hunter2"),
            "{message}"
        );
    }
}
