//! IDs as people paste them.

use nivid::ErrorKind::InvalidInput;
use nivid::config::{Scope, Settings};
use nivid::query::{Decode, LayoutChoice};
use serde_json::{Value, json};

use crate::refused;

const SETTINGS: &str = "
[generators.orders]
[generators.invoices]
kind = 'serial'
template = 'INV-{seq:4}'
";

fn decode(layout: Option<&str>, text: &str) -> nivid::Result<Value> {
    let decode = Decode {
        choice: LayoutChoice {
            layout: layout.map(str::to_owned),
            ..Default::default()
        },
        ..Default::default()
    };
    let decoder = decode.decoder(Scope::all(&Settings::from_text(SETTINGS)?))?;
    Ok(json!(decoder.decode(text)?))
}

#[test]
fn every_kind_of_id_is_found_in_a_link_in_brackets_and_beside_unseen_marks() {
    for id in [
        "1050118621198921728",
        "017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
        "01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "507f1f77bcf86cd799439011",
        "0ujtsYcgvSTl8PAuAdqWYSMnLOv",
        "9m4e2mr0ui3e8a215n4g",
        "user_01h455vb4pex5vsknk084sn02q",
        "INV-0042",
    ] {
        let plain = decode(None, id).unwrap();
        for wrapping in [
            "https://x.com/jack/status/@",
            "https://x.com/jack/status/@?s=20&t=a/1",
            "http://localhost:8080/v1/2026/@/#top",
            "x.com/jack/status/@",
            "https://twitter.com/#!/jack/status/@",
            "https://shop.example/order?page=2&id=@",
            "<https://discord.com/channels/81384788765712384/381887113391505410/@>",
            "「@」",
            "『 @ 』。",
            "[\"@\"],",
            "（@）",
            "«\u{a0}@\u{a0}»",
            "{@}",
            "@\u{200b}",
            "\u{202a}@\u{202c}",
            "\u{200e}\"\u{2066}@\u{2069}\"",
        ] {
            let text = wrapping.replace('@', id);
            assert_eq!(decode(None, &text).ok().as_ref(), Some(&plain), "{text}");
        }
    }
}

#[test]
fn a_link_that_does_not_clearly_end_in_an_id_is_refused() {
    for link in [
        "https://x.com/jack?s=20",
        "https://10.0.0.1",
        "https://x.com/jack/status/1050118621198921728/photo/1",
    ] {
        refused(decode(None, link), InvalidInput, "give the ID alone");
    }
    for text in [
        "3/4",
        "redis://localhost/3",
        "https://app:pass/4@example.com/20",
        "1.5/20",
        "(20",
        "x.com/a/20 x.com/a/21",
        "2\u{200b}0",
    ] {
        refused(decode(None, text), InvalidInput, "only the digits");
    }
}

#[test]
fn another_encoding_given_as_decimal_is_named() {
    for text in ["0AWE5HZP3SKTK", "0awe-5hzp-3sktk", "「0AWE5HZP3SKTK」"] {
        refused(decode(None, text), InvalidInput, "`encoding` base32");
    }
    refused(
        decode(None, "0e92c3a1b015b000"),
        InvalidInput,
        "`encoding` hex",
    );
}

#[test]
fn a_tweet_from_before_snowflake_has_a_flag_and_no_time() {
    for text in ["https://twitter.com/jack/status/20", "29700859247"] {
        for layout in ["Twitter", "snowflake"] {
            let reading = decode(Some(layout), text).unwrap();
            assert_eq!(reading["flags"], json!(["pre-snowflake"]));
            assert_eq!(reading["time"], Value::Null);
        }
        assert_eq!(decode(None, text).unwrap()["candidates"], json!([]));
    }
    for (layout, text) in [("twitter", "29700859248"), ("discord", "20")] {
        let reading = decode(Some(layout), text).unwrap();
        assert!(reading["time"].is_string() && reading["flags"].is_null());
    }
}
