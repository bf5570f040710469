//! Files as people save them, through the reader.

mod clients;
mod rivals;
mod workbooks;

use std::io::Write;

use nivid_rows::{Options, Reader, Wanted};

const A: &str = "1900000000000000001";
const B: &str = "1900000000000000002";

fn fill(text: &str) -> String {
    text.replace("<A>", A).replace("<B>", B)
}

/// Each row as `line:cell`, with A and B by name, and last the error that ended the reading.
fn read_with(bytes: &[u8], options: &Options) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let mut seen = Vec::new();
    let outcome = Reader::open(Some(file.path()), options).and_then(|mut reader| {
        while let Some(row) = reader.next_row()? {
            let cell = row
                .cell
                .map_or_else(|why| format!("{why:?}"), str::to_owned);
            let key = row.key.map(|key| format!("/{key}")).unwrap_or_default();
            seen.push(format!("{}:{cell}{key}", row.line));
        }
        assert_eq!(reader.total_bytes(), Some(reader.read_bytes()));
        Ok(())
    });
    seen.extend(outcome.err().map(|error| error.message().to_owned()));
    seen.join(" ").replace(A, "A").replace(B, "B")
}

fn read(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes.as_ref(), &Options::default())
}

fn column(name: &str) -> Options {
    let mut options = Options::default();
    options.column = Some(name.to_owned());
    options
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let results = cases
        .iter()
        .map(|(text, rows)| (text, rows, read(fill(text))));
    let wrong: Vec<_> = results.filter(|(_, rows, got)| *rows != got).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn plain_lines_are_cleaned_and_lose_only_their_heading() {
    check(&[
        ("", ""),
        ("<A>\r\n\r\n \"<B>\",\r\n5", "1:A 3:B 4:5"),
        ("<A>\r<B>\r", "1:A 2:B"),
        ("Orders of 2026\n\nID\n'<A>\n=\"<B>\"\nID\n", "4:A 5:B"),
        ("NULL\n<A>\n12x\n", "1:Null 2:A 3:12x"),
        ("abcdef\n12e456\n", "1:abcdef 2:12e456"),
        ("A9\nA10\nA11\n", "1:A9 2:A10 3:A11"),
        ("red\ngreen\n", "1:red 2:green"),
        ("id\n", ""),
        ("order_no,item\n", ""),
        (" 9) \"B-1\"\n10) \"B-2\"\n", "1:B-1 2:B-2"),
        ("id\n<A>.0\n7.00\n1.000\n", "2:A 3:7 4:1.000"),
        (
            "INV 2026 001\nINV 2026 002\n",
            "1:INV 2026 001 2:INV 2026 002",
        ),
    ]);
}

#[test]
fn the_id_column_of_a_table_is_found() {
    check(&[
        (
            "Report,,\n\nitem,ORDER_ID,sum\n\"a,\nb\",<A>,1.5\nc,<B>,2\nTotal,,3.5\n",
            "4:A 6:B",
        ),
        (
            "\u{feff}who;orderId;sum\nx;'<A>;1,50\n;;\ny;<B>;2,00\n",
            "2:A 4:B",
        ),
        ("tea\t<A>\t3.5\nrice\t<B>\t4.5\n", "1:A 2:B"),
        ("<A> 2026-01-02 10:00\n<B> 2026-01-02 10:01\n", "1:A 2:B"),
        ("id,sum\n5,1.25E+01\n6,2.5E+00\n", "2:5 3:6"),
        ("paid|<A>|x\n\npaid|<B>|y\n", "1:A 3:B"),
        ("id,user_id\n<A>,<B>\n", "2:A"),
        (
            "name,id\nx,NULL\ny,\nz\nw,<A>\nu,v,<B>\n",
            "2:Null 3:Empty 4:Missing 5:A 6:ExtraCells",
        ),
        (
            " n | id\n---+---\n 1 | <A>\n 2 | <B>\n(2 rows)\n",
            "3:A 4:B",
        ),
        (
            "+----+\n| id |\n+----+\n| <A> |\n+----+\n1 row in set (0.00 sec)\n",
            "4:A",
        ),
        ("name  id\n----  --\ntea   <A>\nrice  <B>\n", "3:A 4:B"),
    ]);
}

#[test]
fn json_keeps_every_digit() {
    check(&[
        (
            "{\"n\":1,\"id\":<A>}\n{oops\n{\"ID\":\"<B>\"}\n{}\n",
            "1:A 2:BadJson 3:B 4:Missing",
        ),
        ("// orders\n```json\n[\n<A>\n]\n```\n", "4:A"),
        ("# orders\n{\"id\":<A>}\n# more\n{\"id\":<B>}\n", "2:A 4:B"),
        (
            "{\"id\":<A>,\"x\":NaN}\n{\"id\":<B>,\"x\":1}\n",
            "1:BadJson 2:B",
        ),
        ("[<A>, \"<B>\", null]", "1:A 1:B 1:Null"),
        (
            "{\"count\":2,\n\"data\":[\n{\"id\":<A>},\n{\"id\":<B>}\n],\"more\":false}",
            "3:A 4:B",
        ),
        ("{\"_id\":{\"$oid\":\"<A>\"},\"tags\":[\"new\"]}", "1:A"),
    ]);
    let long = format!("[{}{B}]", format!("{A},").repeat(40_000));
    assert_eq!(read(long), "1:A ".repeat(40_000) + "1:B");
}

#[test]
fn encodings_and_gzip_give_the_same_rows() {
    for (encoding, name) in [
        (encoding_rs::GBK, "订单号"),
        (encoding_rs::BIG5, "訂單編號"),
        (encoding_rs::WINDOWS_1252, "Schlüssel"),
    ] {
        let text = format!("n,{name}\n{B},{A}\n");
        let mut options = column(name);
        options.charset = Some(encoding.name().to_owned());
        assert_eq!(read_with(&encoding.encode(&text).0, &options), "2:A");
        let text = format!("{name},note\n{A},{name}\n");
        assert_eq!(read(encoding.encode(&text).0), "2:A");
    }
    let text = fill("\u{feff}<A>\r\n<B>");
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(
            read(text.encode_utf16().flat_map(unit).collect::<Vec<_>>()),
            "1:A 2:B"
        );
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let packed = gzip.finish().unwrap();
    assert_eq!(read(&packed), "1:A 2:B");
    assert!(read(&packed[..packed.len() - 6]).contains("cannot read"));
    assert_eq!(read(b"1\n\xff\n2"), "1:1 2:BadBytes 3:2");
}

#[test]
fn a_column_is_chosen_by_name_or_number() {
    let text = fill("order_id,user_id\n<A>,<B>\n");
    for name in ["User ID", "2"] {
        assert_eq!(read_with(text.as_bytes(), &column(name)), "2:B");
    }
    assert!(read_with(text.as_bytes(), &column("3")).contains("no column \"3\""));
}

#[test]
fn times_come_with_their_keys() {
    let mut options = Options::default();
    options.wanted = Wanted::KeyedTimes;
    let read = |text: &str| read_with(text.as_bytes(), &options);
    assert_eq!(
        read("user,created_at\n7,2020-01-01 10:00\n"),
        "2:2020-01-01 10:00/7"
    );
    assert_eq!(read("id,day,Key\n7,2020-01-01,ann\n"), "2:2020-01-01/ann");
    assert_eq!(read(",day,user\n0,2020-01-01,42.0\n"), "2:2020-01-01/42");
    assert_eq!(read("2020-01-01,1000000001\n"), "1:2020-01-01/1000000001");
    assert_eq!(read("March 1, 2026\t12e456\n"), "1:March 1, 2026/12e456");
    for key in ["'t Hart", "Acme,", "`a", "Nat", "Nan", "007"] {
        let rows = read(&format!("day\tkey\n2020-01-01\t{key}\n"));
        assert_eq!(rows, format!("2:2020-01-01/{key}"));
    }
    assert_eq!(read("day,key\n2020-01-01,'42\n"), "2:2020-01-01/42");
    let spaced = "{\"day\":\"2020-01-01\",\"key\":\" 'ann' \"}";
    assert_eq!(read(spaced), "1:2020-01-01/ 'ann' ");
    for (text, phrase) in [
        ("2020-01-01,ann \n", "ends in a space"),
        ("2020-01-01\tshop\\\\ann\n", "backslash"),
        ("2020-01-01\t1,200,500\n", "formatted number"),
        ("key,made,paid\n1,NULL,2026-03-05\n", "\"made\" (2, empty)"),
        ("2020-01-01,42,1.50\n", "--key-column"),
        (",day\n0,2020-01-01\n", "no key column"),
        ("0,2020-01-01\n1,2020-01-02\n", "no key column"),
        ("2020-01-01\n", "no key column"),
        (
            "key,gmt_create,paid\n1,1772359200000,2026-03-05\n",
            "\"gmt_create\" (2, such as \"1772359200000\"), \"paid\"",
        ),
    ] {
        assert!(read(text).contains(phrase), "{text}: {}", read(text));
    }
    for (key, phrase) in [
        ("", "empty"),
        ("NULL", "NULL"),
        ("\\N", "NULL"),
        ("NaN", "NULL"),
        ("42.5", "float"),
        ("inf", "float"),
        ("1e-05", "float"),
        ("2.02805E+18", "scientific"),
        ("2028047592453181440.0", "lost digits"),
        ("Gr\u{fffd}e", "--charset"),
    ] {
        let rows = read(&format!("day,key\n2020-01-01,7\n2020-01-02,{key}\n"));
        assert!(
            rows.starts_with("2:2020-01-01/7 ") && rows.contains("line 3") && rows.contains(phrase),
            "{rows}"
        );
    }
}

#[test]
fn what_cannot_be_read_on_names_its_line_and_cause() {
    let long = format!("1\n{}", "2".repeat(700_000));
    for (text, phrase) in [
        (
            "order_id,user_id\n<A>,<B>\n",
            "\"order_id\" (1, such as \"A\"), \"user_id\" (2, such as \"B\"); choose one with --column",
        ),
        ("id\n1.9E+18\n", "line 2: 1.9E+18 is in scientific"),
        ("id\n2028047848318308400.0\n", "through a float"),
        ("{\"id\":2028047848318308352.0}\n", "through a float"),
        ("id\n1,9E+18\n", "line 2: 1,9E+18 is in scientific"),
        ("id,note\n<A>,x\n<B>,\"open\n", "line 3: a quote"),
        ("[\n<A>,\n<B>", "broken or cut short"),
        (&long, "line 2: the line is longer"),
    ] {
        let rows = read(fill(text));
        assert!(rows.contains(phrase), "{rows}");
    }
}
