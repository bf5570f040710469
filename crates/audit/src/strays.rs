//! Text that is no ID: whole lines, words of prose, and damaged numbers.

/// So many digits in a row are an ID of their own.
const DIGITS_OF_AN_ID: usize = 12;
/// So many characters are one too, such as a UUID.
const LENGTH_OF_AN_ID: usize = 20;

/// What all the text of an audit is like.
#[derive(Default)]
pub(crate) struct Census {
    words: u64,
    /// The least and the greatest length of the text that is not words.
    lengths: Option<(usize, usize)>,
}

impl Census {
    pub(crate) fn add(&mut self, text: &str) {
        if is_words(text) {
            self.words += 1;
        } else {
            let (least, most) = self.lengths.unwrap_or((usize::MAX, 0));
            self.lengths = Some((least.min(text.len()), most.max(text.len())));
        }
    }

    pub(crate) fn has_words(&self) -> bool {
        self.words > 0
    }

    /// A random code can lack digits by chance, but then it is as long as the others.
    pub(crate) fn is_prose(&self, text: &str) -> bool {
        let is_like_others = |(least, most)| (least..=most).contains(&text.len());
        is_words(text) && (text.contains(' ') || !self.lengths.is_some_and(is_like_others))
    }
}

/// Letters only, with capitals at most where words start.
fn is_words(text: &str) -> bool {
    let is_word = |word: &str| {
        word.chars().all(char::is_alphabetic) && !word.chars().skip(1).any(char::is_uppercase)
    };
    text.split(' ').all(is_word)
}

/// Whether `text` is several things, such as a line of a log or a row that was not split. A serial
/// may have spaces too, as in `INV 2026 001`.
pub(crate) fn is_line(text: &str) -> bool {
    let is_gap = |c: char| matches!(c, ' ' | '\t' | ',' | ';' | '|' | '，' | '\u{3000}');
    if !text.contains(is_gap) {
        return false;
    }
    let parts = || text.split(is_gap).filter(|part| !part.is_empty());
    let is_id = |part: &str| {
        let mut numbers = part.split(|c: char| !c.is_ascii_digit());
        part.len() >= LENGTH_OF_AN_ID || numbers.any(|digits| digits.len() >= DIGITS_OF_AN_ID)
    };
    text.contains(['\t', ':', '=', '(', '[', '{', '<', '"'])
        || parts().any(is_id)
        || parts().count() > 2 && parts().any(|part| part.len() > 1 && is_words(part))
}

/// Digits with a decimal mark, or in groups.
pub(crate) fn is_formatted(text: &str) -> bool {
    let is_mark = |c: char| matches!(c, ',' | '.' | '\'') || c.is_whitespace();
    text.contains(is_mark) && text.chars().all(|c| c.is_ascii_digit() || is_mark(c))
}

/// Whether `text` looks like words or a damaged number, more than like a serial.
pub(crate) fn is_stray(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let others = text.chars().filter(|&c| !is_digit(c)).count();
    let is_damaged =
        text.starts_with(is_digit) && (1..=2).contains(&others) && !text.contains(['-', '_']);
    is_damaged || !text.contains(is_digit) || text.contains([' ', '\t', ',', ';', ':', '|'])
}
