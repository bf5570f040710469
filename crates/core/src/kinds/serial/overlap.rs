//! Whether two templates can print the same text.

use std::iter::repeat_n;

use super::template::{Piece, Template};

/// Each literal character, and `None` for each digit that varies.
type Characters = Vec<Option<char>>;

/// What a template prints, for one width of its number.
struct Shape {
    /// Up to the key, or all of it.
    head: Characters,
    after_key: Option<Characters>,
}

impl Shape {
    fn can_meet(&self, other: &Self) -> bool {
        let can_agree = |pair: (&Option<char>, &Option<char>)| match pair {
            (Some(own), Some(theirs)) => own == theirs,
            (Some(literal), None) | (None, Some(literal)) => literal.is_ascii_digit(),
            (None, None) => true,
        };
        let (own, theirs) = (self.head.len(), other.head.len());
        let can_be_as_long = match (&self.after_key, &other.after_key) {
            (None, None) => own == theirs,
            (Some(tail), None) => own + tail.len() < theirs,
            (None, Some(tail)) => theirs + tail.len() < own,
            (Some(_), Some(_)) => true,
        };
        can_be_as_long
            && self.head.iter().zip(&other.head).all(can_agree)
            && self.backwards().zip(other.backwards()).all(can_agree)
    }

    /// Its characters from the end, as far as the key.
    fn backwards(&self) -> impl Iterator<Item = &Option<char>> {
        self.after_key.as_ref().unwrap_or(&self.head).iter().rev()
    }
}

impl Template {
    /// It errs towards yes: any digit is taken to be possible wherever one is printed, and any
    /// text in a key.
    pub(crate) fn can_print_like(&self, other: &Self) -> bool {
        self.shapes()
            .any(|own| other.shapes().any(|theirs| own.can_meet(&theirs)))
    }

    /// Whether the two differ only in their zone, or in how they are written.
    pub(crate) fn has_pieces_of(&self, other: &Self) -> bool {
        self.pieces == other.pieces
    }

    fn shapes(&self) -> impl Iterator<Item = Shape> {
        (self.width().unwrap_or(1)..=self.digits()).map(|digits| {
            let sides = self.pieces.split(|piece| *piece == Piece::Key);
            let mut sides = sides.map(|pieces| characters(pieces, digits));
            Shape {
                head: sides.next().unwrap_or_default(),
                after_key: sides.next(),
            }
        })
    }
}

fn characters(pieces: &[Piece], digits: u32) -> Characters {
    let characters = pieces.iter().flat_map(|piece| match *piece {
        Piece::Literal(letter) => repeat_n(Some(letter), 1),
        _ => repeat_n(None, piece.bytes().unwrap_or(digits as usize)),
    });
    characters.collect()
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
            ("A-{key}-{seq:4}", "A-{date:%Y}-{seq:4}", true),
            ("A-{key}-{seq:4}", "A-{seq:4}", false),
            ("A-{key}-{seq:4}", "A-EU-{key}-{seq:4}", true),
            ("A-{key}-{seq:4}", "B-{key}-{seq:4}", false),
            ("A-{key}-{seq:4}", "A-{key}-{seq:5}", false),
            ("{key}-{seq}", "B{seq:2}-{key}", true),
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
