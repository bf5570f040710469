//! What each counter and serial of a process has acted on. Whether they all agree is known without
//! going through them, since that is asked whenever one of thousands opens, answers or closes.

use std::collections::BTreeMap;

use super::root::Notice;

#[derive(Default)]
pub(super) struct Answers {
    /// The name and the notice of each member of the watch that may hold blocks.
    by_member: BTreeMap<u64, (String, Notice)>,
    /// Each of those notices, and how many members have it.
    tally: Vec<(Notice, usize)>,
}

impl Answers {
    pub(super) fn set(&mut self, member: u64, name: &str, notice: Notice) {
        self.remove(member);
        match self.tally.iter_mut().find(|(known, _)| *known == notice) {
            Some((_, members)) => *members += 1,
            None => self.tally.push((notice.clone(), 1)),
        }
        self.by_member.insert(member, (name.to_owned(), notice));
    }

    pub(super) fn remove(&mut self, member: u64) {
        if let Some((_, notice)) = self.by_member.remove(&member) {
            self.tally.retain_mut(|(known, members)| {
                *members -= usize::from(*known == notice);
                *members > 0
            });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_member.is_empty()
    }

    /// The notice that all have acted on, if they agree.
    pub(super) fn common(&self) -> Option<&Notice> {
        match self.tally.as_slice() {
            [(notice, _)] => Some(notice),
            _ => None,
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_member.values().map(|(name, _)| name.as_str())
    }
}
