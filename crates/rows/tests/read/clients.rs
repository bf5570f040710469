//! What `psql` and `mysql` print.

use crate::{check, column, fill, read_with};

#[test]
fn a_value_with_a_bar_or_a_line_end_moves_no_id() {
    check(&[
        (
            concat!(
                "  note  |         id          \n",
                "--------+---------------------\n",
                " 茶 | b | <A>\n",
                " two   +| <B>\n",
                " lines  | \n",
                " none   | \n",
                "(3 rows)\n",
            ),
            "3:A 4:B 6:Empty",
        ),
        (" tea   | <A>\n a | b | <B>\n rice  | <A>\n", "1:A 2:B 3:A"),
        (
            concat!(
                "+-----------+---------------------+\n",
                "| note      | id                  |\n",
                "+-----------+---------------------+\n",
                "| a | b     | <A> |\n",
                "| two\nlines | <B> |\n",
                "+-----------+---------------------+\n",
                "2 rows in set (0.000 sec)\n\nBye\n",
            ),
            "4:A 5:B",
        ),
    ]);
}

#[test]
fn a_stray_quote_in_a_dump_swallows_no_rows() {
    check(&[
        ("id\tnote\n<A>\t\"5 inch\n<B>\tx\n<A>\t6\"\n", "2:A 3:B 4:A"),
        ("note|id\n\"5 inch|<A>\nx|<B>\n(2 rows)\n", "2:A 3:B"),
        ("id\tnote\n<A>\t\"one\ntwo\nthree\"\n<B>\tx\n", "2:A 5:B"),
    ]);
}

#[test]
fn expanded_records_are_rows() {
    check(&[
        (
            concat!(
                "-[ RECORD 1 ]---\nnote | two  +\n     | lines\nid   | <A>\n",
                "-[ RECORD 2 ]---\nnote | x\nid   | <B>\n",
                "-[ RECORD 3 ]---\nnote | cut short\n",
            ),
            "1:A 5:B 8:Missing",
        ),
        (
            "┌─[ RECORD 1 ]─┐\n│ n  │ 1 │\n│ id │ <A> │\n└────┴────┘\n",
            "1:A",
        ),
        ("n|1\nid|<A>\n\nn|2\nid|<B>\n", "1:A 3:B"),
        (
            concat!(
                "*** 1. row ***\n  id: <A>\nnote: two\nlines\n",
                "*** 2. row ***\n  id: NULL\nnote: x\n2 rows in set (0.001 sec)\n",
            ),
            "1:A 5:Null",
        ),
    ]);
    let joined = fill("-[ RECORD 1 ]-\nid | <A>\nid | <B>\n");
    assert_eq!(read_with(joined.as_bytes(), &column("2")), "1:B");
}
