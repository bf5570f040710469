//! Finding an ID in what was copied along with it.

use std::iter::successors;

/// More wrappings than this are no accident.
const MAX_LAYERS: usize = 8;
#[rustfmt::skip]
const BRACKETS: [(char, char); 14] = [
    ('(', ')'), ('[', ']'), ('{', '}'), ('<', '>'), ('«', '»'), ('»', '«'), ('‹', '›'),
    ('「', '」'), ('『', '』'), ('【', '】'), ('（', '）'), ('《', '》'), ('〈', '〉'), ('［', '］'),
];
/// A word of letters this long may be an xid.
const LONG_WORD: usize = 20;

/// Drops what JSON, SQL, spreadsheets, chat and links put around an ID.
pub fn unwrapped(text: &str) -> &str {
    layers(text).last().unwrap_or(text)
}

/// `text` without the spaces around it, and then with one wrapping less at each step.
pub(crate) fn layers(text: &str) -> impl Iterator<Item = &str> {
    successors(Some(text.trim()), |text| peeled(text)).take(MAX_LAYERS)
}

fn peeled(text: &str) -> Option<&str> {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    if is_plain(text.as_bytes().first()) && is_plain(text.as_bytes().last()) {
        return end_of_url(text);
    }
    let trimmed = [
        text.trim_matches(is_blank),
        text.trim_end_matches([',', ';', '，', '；', '。', '、']),
        text.trim_matches(is_quote),
        text.trim_start_matches('='),
    ];
    let inside = |&(open, close): &(char, char)| text.strip_prefix(open)?.strip_suffix(close);
    (trimmed.into_iter().find(|it| it.len() < text.len()))
        .or_else(|| BRACKETS.iter().find_map(inside))
        .or_else(|| end_of_url(text))
}

/// A space, or a mark of no width: a soft hyphen, a joiner, a direction mark or a byte order mark.
fn is_blank(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
}

fn is_quote(c: char) -> bool {
    matches!(c, '"' | '\'' | '`' | '“' | '”' | '„' | '‘' | '’' | '＂')
}

/// What follows the host, if `text` is a link to a web page. Browsers show those without a scheme.
///
/// An address that may hold a password is left whole, since only then can a message hide it.
pub(super) fn after_host(text: &str) -> Option<&str> {
    let (start, rest) = text.split_once('/')?;
    let is_web = ["http:", "https:"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(start));
    let (host, path) = match rest.strip_prefix('/').filter(|_| is_web) {
        Some(address) => address.split_once('/').unwrap_or((address, "")),
        None => {
            let (_, domain) = start.rsplit_once('.')?;
            let is_domain = domain.len() >= 2 && domain.bytes().all(|it| it.is_ascii_lowercase());
            is_domain.then_some((start, rest))?
        }
    };
    let port = host.rsplit_once(':').map_or("", |(_, port)| port);
    let has_login = host.contains('@') || !is_number(port);
    // Several words are not one link.
    (!has_login && !text.contains(char::is_whitespace)).then_some(path)
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The last step of a link's path, or else its `id` parameter.
fn end_of_url(text: &str) -> Option<&str> {
    let link = after_host(text)?;
    // Single-page applications keep their own path in the fragment.
    let link = (link.split_once("#/").or(link.split_once("#!/"))).map_or(link, |(_, own)| own);
    let link = link.split_once('#').map_or(link, |(before, _)| before);
    let (path, query) = link.split_once('?').unwrap_or((link, ""));

    let may_be_id = |step: &&str| {
        !step.contains(['@', '=']) && (step.len() >= LONG_WORD || step.contains(char::is_numeric))
    };
    let mut steps = path.trim_end_matches('/').rsplit('/');
    let parameter = query.split('&').find_map(|pair| pair.strip_prefix("id="));
    match steps.next().filter(may_be_id) {
        // In /users/5555?id=7 either may be meant, but /v2?id=7 has one ID.
        Some(last) if parameter.is_some_and(|id| id != last) => {
            parameter.filter(|_| !is_number(last) && last.len() < LONG_WORD)
        }
        // In /status/1050118621198921728/photo/1, the last number is hardly the one that is meant.
        Some(last) if last.len() <= 3 && is_number(last) => {
            (!steps.any(|step| step.len() > 3 && may_be_id(&step))).then_some(last)
        }
        Some(last) => Some(last),
        None => parameter,
    }
}
