//! Each command's reply, byte for byte.

use nivid_testbed::Signal;

use super::{SETTINGS, Wire};
use crate::server::Server;

#[test]
fn ids_come_as_integers_or_strings() {
    let server = Server::start(SETTINGS);
    let mut wire = Wire::to(&server);
    wire.expect(&[
        ("INCR users", ":1"),
        ("*3\r\n$6\r\nincrby\r\n$5\r\nusers\r\n$1\r\n1", ":2"),
        ("next users", "*1 3"),
        ("\r\nNEXT 'users' 3", "*3 4 5 6"),
        ("NEXT users 100000", "*100000 7 8 … 100006"),
        ("NEXT uuid7 2", "*2 0…"),
        ("NEXT typeid 2", "*2 0…"),
        ("INCR typeid", "-ERR invalid-input: …use NEXT typeid"),
        (
            "DECODE typeid 01h455vb4pex5vsknk084sn02q",
            "*12 fields *4 uuid 01890a5d-ac96-774b-bcce-b302099a8057 …",
        ),
        ("INCRBY users 2", "-ERR invalid-input: …use NEXT name count"),
        ("INCR uuid7", "-ERR invalid-input: …use NEXT uuid7"),
        ("INCR nothing", "-ERR unknown-generator: …"),
        ("NEXT users 0", "-ERR invalid-input: …use 1 to 100000"),
        ("NEXT users 100001", "-ERR invalid-input: …use 1 to 100000"),
        ("NEXT users -1", "-ERR invalid-input: …use 1 to 100000"),
        ("NEXT users 1 2", "-ERR …NEXT name [count] [KEY key]"),
        ("NEXT sharded", "-ERR invalid-input: …"),
        ("SET a b", "-ERR invalid-input: unknown command \"SET\"…"),
        ("INCR users", ":100007"),
    ]);
    for (command, count) in [("NEXT sharded KEY 1001", 1), ("NEXT sharded 3 key 1001", 3)] {
        let reply = wire.ask(command);
        let ids = reply.split(' ').skip(1);
        let shards = Vec::from_iter(ids.map(|id| id.parse::<u64>().unwrap() % 16));
        assert_eq!(shards, vec![1001 % 16; count]);
    }
}

#[test]
fn hello_chooses_how_maps_and_nulls_are_spelled() {
    let server = Server::start("");
    let decode = "DECODE twitter 1050118621198921728";
    let mut wire = Wire::to(&server);
    wire.expect(&[
        ("HELLO 4", "-NOPROTO …"),
        ("CLIENT GETNAME", "$-1"),
        ("HELLO 3", "%7 server nivid version 7.2.0 proto :3 …"),
        ("CLIENT GETNAME", "_"),
        ("DECODE twitter x", "-ERR invalid-input: …"),
        ("DECODE counter x", "-ERR invalid-input: …"),
    ]);
    for (reply, fields) in [
        (wire.ask(decode), "fields %3 "),
        (Wire::to(&server).ask(decode), "fields *6 "),
    ] {
        let id = "id 1050118621198921728";
        for part in [fields, id, "unix_ms :1539202764211", "worker :27"] {
            assert!(reply.contains(part), "{reply}");
        }
    }
    wire.expect(&[
        ("HELLO 2 SETNAME shop", "*14 server nivid …"),
        ("CLIENT GETNAME", "shop"),
        ("CLIENT SETINFO LIB-NAME x", "+OK"),
        ("CLIENT ID", ":1"),
        ("SELECT 0", "+OK"),
        ("SELECT 1", "-ERR …"),
        ("COMMAND", "*0"),
        ("ECHO \"a b\"", "a b"),
        ("QUIT\r\nPING", "+OK"),
    ]);
    assert_eq!(wire.rest(), "");
}

#[test]
fn exec_runs_the_queue_unless_a_command_was_refused() {
    Wire::to(&Server::start(SETTINGS)).expect(&[
        ("EXEC", "-ERR …"),
        ("MULTI", "+OK"),
        ("INCR users", "+QUEUED"),
        ("DISCARD", "+OK"),
        ("MULTI", "+OK"),
        ("INCR users", "+QUEUED"),
        ("INCR", "-ERR …"),
        ("EXEC", "-EXECABORT …"),
        ("MULTI", "+OK"),
        ("INCR users", "+QUEUED"),
        ("INCR nothing", "+QUEUED"),
        ("NEXT users 2", "+QUEUED"),
        ("EXEC", "*3 :1 -ERR unknown-generator: … *2 2 3"),
    ]);
}

#[test]
fn a_token_opens_its_generators_until_it_is_revoked() {
    let with_token = |token| {
        let entry = format!("{{ name = 'shop', token = '{token}', generators = ['users'] }}");
        format!("{SETTINGS}[server]\ntokens = [{entry}]")
    };
    let server = Server::start(&with_token("first"));
    let (mut wire, mut queueing) = (Wire::to(&server), Wire::to(&server));
    for command in ["INCR users", "DECODE orders 1", "HELLO 3", "INFO", "MULTI"] {
        wire.expect(&[(command, "-NOAUTH …")]);
    }
    wire.expect(&[
        ("AUTH wrong", "-WRONGPASS …"),
        ("HELLO 3 AUTH default wrong", "-WRONGPASS …"),
        ("AUTH first", "+OK"),
        ("INCR orders", "-NOPERM …"),
        ("DECODE orders 1", "-NOPERM …"),
        ("INCR users", ":1"),
    ]);
    queueing.expect(&[
        ("HELLO 3 AUTH default first", "%7 …"),
        ("MULTI", "+OK"),
        ("INCR users", "+QUEUED"),
    ]);
    assert!(server.reload(&with_token("second")));
    queueing.expect(&[("EXEC", "*1 -NOAUTH …")]);
    wire.expect(&[
        ("INCR users", "-NOAUTH …"),
        ("AUTH shop second", "+OK"),
        ("INCR users", ":2"),
    ]);
}

#[test]
fn text_in_an_error_cannot_forge_a_reply() {
    let server = Server::start(SETTINGS);
    let mut wire = Wire::to(&server);
    for before in ["", "INCR", "NEXT users", "INCRBY users", "DECODE orders"] {
        for forged in [&b"\r\n:1\r\n"[..], b"\xff\n:1\r\n"] {
            let words = before.split_whitespace().map(str::as_bytes);
            let words = Vec::from_iter(words.chain([forged]));
            wire.send(format!("*{}\r\n", words.len()));
            for word in words {
                wire.send([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
            }
            wire.expect(&[("PING", "-ERR …")]);
            assert_eq!(wire.reply(), "+PONG");
        }
    }
}

#[test]
fn a_waiting_command_holds_back_neither_earlier_replies_nor_other_clients() {
    let server = Server::start(SETTINGS);
    let mut waiting = Wire::to(&server);
    waiting.expect(&[("INCR users\r\nNEXT slow 60", ":1")]);
    Wire::to(&server).expect(&[("INCR users", ":2")]);
    waiting.0.get_ref().set_nonblocking(true).unwrap();
    assert!(waiting.0.buffer().is_empty() && waiting.0.get_ref().peek(&mut [0]).is_err());
}

#[test]
fn a_drain_answers_what_was_read_and_closes_idle_connections() {
    let mut server = Server::start(SETTINGS);
    let (mut idle, mut busy) = (Wire::to(&server), Wire::to(&server));
    idle.expect(&[("PING", "+PONG")]);
    busy.expect(&[("PING\r\nNEXT slow 6\r\nINCR users", "+PONG")]);
    server.daemon.end(Signal::SIGTERM);
    assert!(busy.reply().starts_with("*6 "));
    assert_eq!([busy.rest(), idle.rest()], [":1\r\n", ""]);
    assert!(!server.daemon.log().contains("gave up"));
}
