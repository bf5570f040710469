//! What has a rival is not chosen, and what is not a table is not read as one.

use nivid_rows::Options;

use crate::{check, column, fill, read, read_with};

#[track_caller]
fn stops(cases: &[(&str, &str)]) {
    let results = cases
        .iter()
        .map(|(text, phrase)| (text, phrase, read(fill(text))));
    let wrong: Vec<_> = results
        .filter(|(_, phrase, got)| !got.contains(**phrase))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn any_column_of_integers_or_codes_is_a_rival() {
    stops(&[
        ("order_num,customer_id\n101,7\n102,102\n", "--column"),
        ("invoice,customer_id\nINV-2026-0001,40\n", "\"invoice\" (1"),
        ("order_id,qty\n<A>,2\n", "\"qty\" (2"),
        ("coupon,user\nKXQPT,7\nBWMZA,8\n", "\"coupon\" (1"),
        ("order_id,user\nNULL,7\n", "\"order_id\" (1, empty)"),
        ("id,ID\n<A>,<B>\n", "--column"),
        ("_id,id\n<A>,5\n", "\"_id\" (1"),
        ("ref,user\n,7\n", "\"ref\" (1, empty)"),
        ("\\N\t7\n\\N\t8\n", "column 1 (empty)"),
        ("coupon,user\nKXQPT,7\n", "\"coupon\" (1"),
        ("order_no,user\n2026.001,7\n", "\"order_no\" (1"),
        ("order_no,user\n26-01-0001,7\n", "\"order_no\" (1"),
        ("order_no,user\nORD-1 (a),7\n", "\"order_no\" (1"),
    ]);
    check(&[
        (
            "made,ref\n2026-03-01T10:00:00Z,5\n2026-03-01T10:00:01Z,6\n",
            "2:5 3:6",
        ),
        ("qty,ID\n<B>,5\n", "2:5"),
        (
            "day,sum,state,ref\n2026-03-01,1.5,PAID,<A>\n1 Mar 2026,2.5,PAID,<B>\n",
            "2:A 3:B",
        ),
    ]);
}

#[test]
fn a_rival_that_comes_late_in_json_stops_the_reading() {
    let late = |last: &str| "{\"user\":7}\n".repeat(300) + last;
    let long = format!("{{\"ref\":1,\"items\":[{}1]}}\n", "<A>,".repeat(30_000));
    stops(&[
        (&late("{\"ref\":900,\"user\":7}"), "line 301: more than one"),
        (&late("{\"id\":900,\"user\":7}"), "\"id\" beside \"user\""),
        (&late("{\"note\":\"tea\",\"user\":8}"), "300:7 301:8"),
        (&long.repeat(2), "choose one with --list"),
        ("{\"id\":7,\"orders\":[{\"no\":100}]}", "--list"),
    ]);
}

#[test]
fn lines_of_several_words_are_not_compared() {
    stops(&[
        ("1001 paid\n1001 new\n", "several words"),
        ("Ann 1001\nBob 1001\n", "several words"),
        ("1001 5\n1002 5\n", "several words"),
        ("1001 张三\n1001 李四\n", "several words"),
    ]);
    check(&[("invoice\nINV 1\nCRN 1\n", "2:INV 1 3:CRN 1")]);
    assert_eq!(
        read_with(b"INV 1\nCRN 1\n", &column("1")),
        "1:INV 1 2:CRN 1"
    );
}

#[test]
fn no_row_is_dropped_or_made_up() {
    check(&[
        ("A1\nA1000\nA1001\nA1\n", "1:A1 2:A1000 3:A1001 4:A1"),
        ("Bob,Oslo,\nAl,Rome,5\nCy,Bonn,7\n", "1:Empty 2:5 3:7"),
        ("firm,id,land\nTotal,,France\nEni,3,Italy\n", "2:Empty 3:3"),
        ("name,id\nx,5\n# 1 fan,NULL\n", "2:5 3:Null"),
        ("# shop\nname,id\n# 1 fan,<A>\n# the end\n", "3:A"),
        ("Rows,2\nname,id\nx,<A>\ny,<B>\n", "3:A 4:B"),
        (
            "the_number_of_the_order\n<A>\nthe_number_of_the_order\n<B>\n",
            "2:A 4:B",
        ),
        ("name,id\n(2 cups),<A>\nTime: 5 ms,<B>\n", "2:A 3:B"),
        ("tea\t<A>\ntwo\\\nlines\t<B>\ntea\t<A>\n", "1:A 2:B 4:A"),
        (
            "<A>\ttea\n<B>\ttwo\\\n12\n<A>\tC:\\\n<B>\tx\n",
            "1:A 2:B 4:A 5:B",
        ),
        (
            "id|note\n5|two\nlines\n6|x\n7|y\n",
            "2:5 3:FewCells 4:6 5:7",
        ),
        ("<A>\nsent by the shop\n<B>\n<A>\n", "1:A 2:Prose 3:B 4:A"),
        (
            "┌──┬──┐\n│ id │ n │\n├──┼──┤\n│ <A> │ two │\n│ │ lines │\n├──┼──┤\n│ │ x │\n└──┴──┘\n",
            "4:A 7:Empty",
        ),
    ]);
    assert_eq!(read_with(b",0\n0,7\n1,8\n", &column("2")), "2:7 3:8");
    let spanning = b"id\n\"x\ny\"\n\"p\ny\"\n";
    assert_eq!(read(spanning), "2:x\ny 4:p\ny");
}

#[test]
fn a_list_in_json_is_read_on_every_page_if_it_has_no_rival() {
    check(&[
        (
            "{\"ids\":[\"<A>\",\"<B>\"]}\n{\"ids\":[\"<A>\"]}\n",
            "1:A 1:B 2:A",
        ),
        (
            "{\"errors\":[],\"data\":{\"orders\":[{\"id\":<A>}]},\"tags\":[\"new\"]}",
            "1:A",
        ),
        (
            "{\"id\":<A>,\"items\":[{\"sku\":5}]}\n{\"id\":<B>,\"items\":[]}\n",
            "1:A 2:B",
        ),
        ("{\n\"id\":<A>\n}\n{\n\"id\":<B>\n}\n", "1:A 4:B"),
        ("{\"count\":0,\"data\":[]}", ""),
        ("[]", ""),
        ("{\"id\":<A>} {\"id\":<B>}\n", "1:A 1:B"),
        ("[{\"id\":<A>}]\n[{\"id\":<B>}]\n", "1:A 2:B"),
    ]);
    let two = "{\"users\":[{\"id\":<A>}],\n\"orders\":[{\"id\":<B>}]}";
    let late = format!("{{\"users\":[{}1],\"orders\":[2]}}", "<A>,".repeat(30_000));
    stops(&[
        (
            two,
            "\"users\" (such as \"A\"), \"orders\" (such as \"B\"); choose one with --list",
        ),
        (&late, "\"users\", \"orders\"; choose one with --list"),
        (
            "{\"data\":[{\"id\":<A>}],\"meta\":{\"newest_id\":<A>}}\n",
            "--list",
        ),
        ("[1,2]\n[3,4]\n", "--list"),
        ("{\"id\":{\"0\":<A>,\"1\":<B>}}", "orient=\"records\""),
    ]);
    let mut options = Options::default();
    options.list = Some("Orders".to_owned());
    assert_eq!(read_with(fill(two).as_bytes(), &options), "2:B");
    assert_eq!(read_with(fill(&late).as_bytes(), &options), "1:2");
    let rows = fill("[<A>,1]\n[<B>,2]\n");
    assert_eq!(read_with(rows.as_bytes(), &column("1")), "1:A 2:B");
}

#[test]
fn other_formats_are_named_with_a_way_to_export_them() {
    stops(&[
        (
            "-- MySQL dump\nINSERT INTO `t` VALUES (<A>,'x');\n",
            "SQL dump",
        ),
        ("PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n", "SQL dump"),
        ("[2026-03-01 10:00:00] INFO saved <A>\n", "a log; cut"),
        ("2026-03-01 10:00:00,100 INFO order id: <A>\n", "a log; cut"),
        ("saved order <A>\nsent the order <B>\n", "as in a log"),
        ("<orders>\n<id>5</id>\n</orders>\n", "XML"),
        ("Orders\n{\"id\":<A>}\n", "2:Prose"),
        (" json_agg\n-----\n [<A>, <B>]\n", "psql -At"),
        ("PAR1\x15\x04", "Parquet"),
        ("SQLite format 3\0", "sqlite3 FILE"),
        ("BZh91AY&SY", "bzip2 -dc"),
        ("1\x002\x003\0\n\0", "--charset utf-16le"),
    ]);
    assert!(read(b"\x28\xb5\x2f\xfd\x04").contains("zstd -dc"));
    check(&[("BZh1\nPAR1\n", "1:BZh1 2:PAR1")]);
}
