//! Whether two templates can print the same text.

use std::iter::repeat_n;

use super::template::{Piece, Template};

impl Template {
    /// It errs towards yes: any digit is taken to be possible wherever one is printed.
    pub(crate) fn can_print_like(&self, other: &Self) -> bool {
        let can_agree = |pair| match pair {
            (Some(own), Some(theirs)) => own == theirs,
            (Some(literal), None) | (None, Some(literal)) => char::is_ascii_digit(&literal),
            (None, None) => true,
        };
        self.shapes().any(|own| {
            other.shapes().any(|theirs| {
                own.len() == theirs.len() && own.iter().copied().zip(theirs).all(can_agree)
            })
        })
    }

    /// Whether the two differ only in their zone, or in how they are written.
    pub(crate) fn has_pieces_of(&self, other: &Self) -> bool {
        self.pieces == other.pieces
    }

    /// Its [`characters`](Self::characters), for each width that its number can have.
    fn shapes(&self) -> impl Iterator<Item = Vec<Option<char>>> {
        let widths = self.width().unwrap_or(1)..=self.digits();
        widths.map(|digits| self.characters(digits).collect())
    }

    /// Each literal character, and `None` for each digit that varies.
    fn characters(&self, digits: u32) -> impl Iterator<Item = Option<char>> {
        self.pieces.iter().flat_map(move |piece| match *piece {
            Piece::Literal(letter) => repeat_n(Some(letter), 1),
            Piece::Date(unit) => repeat_n(None, unit.width()),
            Piece::Number { .. } => repeat_n(None, digits as usize),
            Piece::Check => repeat_n(None, 1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_meet_unless_their_length_or_literal_text_differs() {
        let parse = |text| Template::parse(text, Some("UTC")).unwrap();
        for (first, second, meet) in [
            ("A{seq:4}", "A{random:4}", true),
            ("A{date:%Y%m}{seq:2}", "A{seq:7}{check}", true),
            ("A1{seq:3}", "A{seq:4}", true),
            ("A1{seq:3}", "A2{seq:3}", false),
            ("A{seq:4}", "B{seq:4}", false),
            ("A{seq:4}", "A{seq:5}", false),
            ("A{seq}", "A{seq:5}", true),
            ("A{seq}", "A1{seq}", true),
            ("A{seq}", "A{date:%Y%m%d}{seq}", true),
            ("{seq}-1", "7-{seq}", true),
            ("A{seq}", "AB{seq}", false),
            ("A{seq}", "A{date:%Y}-{seq}", false),
            ("A{seq}", "A{date:%Y}{seq:15}", false),
            ("{seq:2}-{date:%d}", "{seq:5}", false),
        ] {
            assert_eq!(
                parse(first).can_print_like(&parse(second)),
                meet,
                "{first} {second}"
            );
            assert_eq!(
                parse(second).can_print_like(&parse(first)),
                meet,
                "{second} {first}"
            );
        }
    }
}
