//! The Dubbo codec never panics, its verdict on a header does not depend on how the input is split,
//! and each answer is one frame that holds whole values.

#![no_main]
#![allow(dead_code)]

#[path = "../../crates/server/src/protocols/dubbo/call.rs"]
mod call;
#[path = "../../crates/server/src/protocols/dubbo/frame.rs"]
mod frame;
#[path = "../../crates/server/src/protocols/dubbo/hessian.rs"]
mod hessian;

use call::{Call, Form};
use frame::{HEADER_BYTES, Header, Status};
use hessian::Reader;

const REQUEST: &[u8] = b"\xda\xbb\xc2\0\0\0\0\0\0\0\0\x07\0\0\0\0";
const METHODS: [[&str; 2]; 3] = [
    ["makeId", "JJ"],
    ["$echo", "Ljava/lang/Object;"],
    [
        "$invoke",
        "Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/Object;",
    ],
];

fn check_body(body: &[u8]) {
    let header = Header::parse(REQUEST).unwrap().unwrap();
    let mut answer = Vec::new();
    let values = match Call::parse(body) {
        Ok(Call {
            form: Form::Echo(argument),
            ..
        }) => {
            header.reply(&mut answer, |out| out.extend(argument));
            2
        }
        Ok(call) => {
            assert!(call.arguments().is_none_or(|all| all.len() <= 6));
            let method = String::from_utf8_lossy(call.method);
            header.refuse(Status::BadRequest, &method, &mut answer);
            1
        }
        Err(malformed) => return assert!(malformed.to_string().is_ascii()),
    };
    let written = Header::parse(&answer).unwrap().unwrap();
    assert_eq!(written.frame_bytes, answer.len());
    let mut reader = Reader::new(&answer[HEADER_BYTES..]);
    assert!((0..values).all(|_| reader.value().is_ok()) && reader.is_empty());
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, input)) = data.split_first() else {
        return;
    };
    let early = Header::parse(&input[..input.len().min(choice.into())]);
    assert!(early == Ok(None) || early == Header::parse(input));
    check_body(input);
    // Again as the arguments of a well-formed call, which mutations would seldom reach.
    let mut body = vec![hessian::NULL; 3];
    for text in METHODS[usize::from(choice) % METHODS.len()] {
        hessian::write_text(text, &mut body);
    }
    check_body(&[&body, input].concat());
});
