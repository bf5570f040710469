//! Odd and bad frames, tokens and limits.

use std::collections::BTreeSet;

use nivid_testbed::Signal;

use super::wire::{CALL, Connection, READ_ONLY, body, gen_id, request, text};
use super::{Provider, SECRET, TOKENS, settings};
use crate::http::client::metric;

#[test]
fn each_call_in_a_stream_gets_its_own_reply_and_only_those_are_issued() {
    let provider = Provider::start(5, "");
    let mut connection = Connection::to(&provider);
    let unanswered = [0x82, 0xa2, 0x02].map(|flags| request(flags, 999, gen_id(&[])));
    let round = |id| [request(CALL, id, gen_id(&[])), unanswered.concat()].concat();
    let stream = Vec::from_iter((0..300).flat_map(round));
    let (slow, fast) = stream.split_at(400);
    slow.chunks(3).for_each(|piece| connection.send(piece));
    connection.send(fast);
    let mut ids = BTreeSet::new();
    for id in 0..300 {
        let reply = connection.next().unwrap();
        assert!(reply.id == id && reply.long() & 1023 == 5 && ids.insert(reply.long()));
    }
    connection.send(&request(0xe2, u64::MAX, b"N".to_vec()));
    let beat = connection.next().unwrap();
    assert_eq!((beat.flags, beat.status, beat.id), (0x22, 20, u64::MAX));
    assert_eq!(beat.body, b"N");
    let issued = metric(
        &provider.server,
        "nivid_ids_issued_total{generator=\"ids\"}",
    );
    assert_eq!(issued, Some(300.0));
}

#[test]
fn a_bad_call_is_refused_and_the_connection_goes_on() {
    const GENERIC: &str = "Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/Object;";
    let provider = Provider::start(5, "");
    let mut connection = Connection::to(&provider);
    let invoke = [text("genId"), b"NN".to_vec()].concat();
    for (body, status, words) in [
        (Vec::new(), 40, "invalid-input: the call cannot be read"),
        (
            body("$echo", "Ljava/lang/Object;", &[0x79; 9000], &[]),
            40,
            "over 16 deep",
        ),
        (
            vec![b'N'; 1 << 20],
            40,
            "has 1048592 bytes; send at most 16384",
        ),
        (body("nextId", "", b"", &[]), 40, "no method \"nextId\""),
        (body("genId", "J", b"\xe1", &[]), 40, "with these arguments"),
        (body("makeId", "J", b"\xe1", &[]), 40, "give 2 to 6"),
        (
            body("makeId", "JJ", b"\xe1\x3c\x08\x00", &[]),
            40,
            "seq=2048 does not fit",
        ),
        (
            body("transTime", "J", b"\xdf", &[]),
            40,
            "time=-1 does not fit",
        ),
        (
            body("$invoke", GENERIC, &invoke, &["generic", "nativejava"]),
            40,
            "use generic=true",
        ),
        (
            ["", "a.B", "", "genId", ""].map(text).concat(),
            60,
            "no service \"a.B\"",
        ),
    ] {
        connection.call(body).assert_refusal(status, words);
        connection.call(gen_id(&[])).long();
    }
    connection.send(b"status\r\n");
    connection.assert_closed();
    for name in [
        "nivid_errors_total{generator=\"ids\",code=\"invalid-input\"}",
        "nivid_refusals_total{code=\"invalid-input\"}",
    ] {
        assert_eq!(metric(&provider.server, name), Some(5.0), "{name}");
    }
}

#[test]
fn every_call_needs_its_own_token_and_a_reload_reaches_open_connections() {
    let narrow = "{ name = \"other\", token = \"other-secret\", generators = [] }]";
    let provider = Provider::start(5, &TOKENS.replace(']', &format!(", {narrow}")));
    let mut connection = Connection::to(&provider);
    for (attached, words) in [
        (&[][..], "unauthenticated: this server needs a token"),
        (&["token", ""], "unauthenticated"),
        (
            &["token", "shop-secre"],
            "unauthenticated: the token is not known",
        ),
        (&["token", "other-secret"], "forbidden"),
    ] {
        connection.call(gen_id(&["token", SECRET])).long();
        connection.call(gen_id(attached)).assert_refusal(40, words);
    }
    let echo = body("$echo", "Ljava/lang/Object;", b"N", &[]);
    connection.call(echo).assert_refusal(40, "unauthenticated");

    connection.call(gen_id(&["token", SECRET])).long();
    let reload = |lines: &str| provider.server.reload(&settings(&provider.port, 5, lines));
    assert!(reload("tokenless = [\"vesta\"]"));
    let revoked = connection.call(gen_id(&["token", SECRET]));
    revoked.assert_refusal(40, "unauthenticated");
    assert!(reload(&format!("{TOKENS}\ntokenless = [\"dubbo\"]")));
    connection.call(gen_id(&[])).long();
    assert!(!provider.server.daemon.log().contains("secre"));
}

#[test]
fn a_client_past_the_limit_is_sent_elsewhere() {
    let provider = Provider::start(5, "max_connections = 1");
    let mut first = Connection::to(&provider);
    first.call(gen_id(&[])).long();
    let mut second = Connection::to(&provider);
    assert_eq!(second.next().unwrap().flags, READ_ONLY);
    second.assert_closed();
}

#[test]
fn a_stop_says_read_only_and_serves_a_client_that_stays_for_a_bounded_time() {
    let mut provider = Provider::start(5, "");
    let [mut idle, mut busy] = [(); 2].map(|()| Connection::to(&provider));
    idle.call(gen_id(&[])).long();
    let call = request(CALL, 7, gen_id(&[]));
    busy.send(&[&call[..], &call[..20]].concat());
    busy.next().unwrap().long();
    provider.server.daemon.signal(Signal::SIGTERM);
    let notice = busy.next().unwrap();
    assert_eq!((notice.flags, &notice.body[..]), (READ_ONLY, &b"\x01R"[..]));
    busy.send(&call[20..]);
    let mut answered = 0;
    while let Some(reply) = busy.next() {
        reply.long();
        answered += 1;
        std::thread::sleep(std::time::Duration::from_millis(20));
        busy.send(&call);
    }
    assert!(answered > 1);
    assert_eq!(idle.next().unwrap().flags, READ_ONLY);
    idle.assert_closed();
    let status = provider.server.daemon.exit_on(Signal::SIGTERM).unwrap();
    assert!(status.success() && !provider.server.daemon.log().contains("gave up"));
}
