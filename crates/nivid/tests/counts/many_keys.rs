//! An operator's calls on more keys than the store can list at once.

use nivid::ErrorKind::StoreWentBack;
use nivid::Nivid;
use nivid::report::Headroom;

use crate::support::store::TestStore;
use crate::support::{assert_unique, refused};

/// More than two pages.
const KEYS: usize = 2_100;
const SETTINGS: &str = "[generators.tickets]\nkind = 'counter'\nper_key = true";

fn small(mut store: TestStore) -> TestStore {
    store.max_listed = 100;
    store
}

fn nivid(store: &TestStore) -> Nivid {
    Nivid::from_text(SETTINGS)
        .unwrap()
        .with_store(store.clone())
}

/// One value for each of the first `keys` keys, from a clean run.
fn issue(store: &TestStore, keys: usize) -> Vec<(String, u64)> {
    let nivid = nivid(store);
    let tickets = nivid.generator("tickets").unwrap();
    let next = |key: String| {
        let value = tickets.with_key(&key).unwrap().next_id().unwrap();
        (key, value.as_u64())
    };
    let values = (0..keys).map(|key| next(format!("t{key}"))).collect();
    nivid.close().unwrap();
    values
}

#[test]
fn recover_raise_status_and_copy_cover_every_key() {
    let store = small(TestStore::new());
    store.fail_over(&store.snapshot());
    let mut issued = issue(&store, KEYS);
    let backup = store.snapshot();
    issued.extend(issue(&store, KEYS + 1));
    store.fail_over(&backup);
    let admin = nivid(&store).store_admin().unwrap();
    assert_eq!(admin.recovery().unwrap().doubts_new_keys, ["tickets"]);
    assert_eq!(admin.skip(10).unwrap().resumed, ["tickets"]);
    issued.extend(issue(&store, KEYS));
    let last = nivid(&store)
        .generator("tickets")
        .unwrap()
        .with_key(&format!("t{KEYS}"));
    refused(last.unwrap().next_id(), StoreWentBack, &["no record"]);

    let raised = nivid(&store)
        .generator_admin("tickets")
        .unwrap()
        .raise_keys(issued.clone());
    raised.unwrap().complete().map(drop).unwrap();
    admin.declare_new_keys("tickets", None).unwrap();
    let status = nivid(&store).status().unwrap();
    assert_eq!(status.findings, [""; 0]);
    let headroom = &status.generators[0].headroom;
    assert!(matches!(headroom, Some(Headroom::Count(count)) if count.keys >= Some(KEYS as u64)));

    let new = small(TestStore::empty(None));
    assert!(admin.copy_to(new.clone()).unwrap().records > 2 * KEYS);
    issued.extend(issue(&new, KEYS + 2));
    assert_unique(issued);
}
