//! Text that is no ID: words, and damaged numbers. The reader has refused whole lines.

/// What all the text of an audit is like.
#[derive(Default)]
pub(crate) struct Census {
    words: u64,
    /// The least and the greatest length of the text that is not a word.
    lengths: Option<(usize, usize)>,
}

impl Census {
    pub(crate) fn add(&mut self, text: &str) {
        if is_word(text) {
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
        is_word(text) && !self.lengths.is_some_and(is_like_others)
    }
}

/// Letters only, of which at most the first is a capital.
fn is_word(text: &str) -> bool {
    text.chars().all(char::is_alphabetic) && !text.chars().skip(1).any(char::is_uppercase)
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
