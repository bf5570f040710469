//! What an operator does for counts for each key, as `docs/operating/recovery.md` says.

use nivid_core::Id;
use nivid_core::admin::CounterAdmin;

use super::subject::{NAME, Tenants};
use crate::operator::{await_page, outcome, raise_outcome, store_admin};
use crate::world::{Address, MILLISECOND, NOTICE_US, Process, lock};

fn counter_admin(process: &Process) -> CounterAdmin {
    let admin = Tenants::counter(&process.world).admin(process.connect(Address::First));
    let admin = admin.expect("the settings are valid").force(true);
    let dead = process.world.dead();
    (process.driver()).counter_admin(dead.iter().fold(admin, |it, pid| it.gone(pid)))
}

/// Raises one key of a counter at each errand, by a margin that passes the blocks in hand or does not.
pub(super) async fn run_raises(process: Process, tenants: Tenants) {
    let world = &process.world;
    while process.await_errand().await {
        let key = world.pick(tenants.keys);
        let largest = (lock(&tenants.issued).numbers.get(&(key, String::new())))
            .and_then(|numbers| numbers.keys().next_back().copied());
        let above = largest.unwrap_or(0) + world.pick(&[1, 10, 5_000]);
        world.note(format_args!("{process} raises {key} above {above}"));
        let admin = counter_admin(&process).key(key).expect("the key is valid");
        let Some(is_complete) = raise_outcome(&process, admin.raise_async(Id::new(above)).await)
        else {
            process.sleep(10 * MILLISECOND).await;
            continue;
        };
        if is_complete {
            let mut issued = lock(&tenants.issued);
            let floor = issued.floors.entry(key).or_default();
            *floor = (above + 1).max(*floor);
        }
        world.finish_errand();
    }
}

/// Raises every key above all that it has issued. Says whether that is complete.
async fn raise_all(process: &Process, tenants: &Tenants) -> Option<bool> {
    let last = lock(&tenants.issued).numbers.clone().into_iter();
    let last = Vec::from_iter(last.filter_map(|((key, _), mut all)| Some((key, all.pop_last()?))));
    let raised = match &tenants.template {
        _ if last.is_empty() => return Some(true),
        None => {
            let values =
                (last.into_iter()).map(|(key, (value, _))| Ok((key.into(), Id::new(value))));
            let values: Vec<_> = values.collect();
            counter_admin(process).raise_keys_async(values).await
        }
        Some(template) => {
            let serials = Vec::from_iter(last.iter().map(|(_, (_, (_, it)))| template.decode(it)));
            let admin = Tenants::serial(&process.world, template);
            let admin = admin.admin(process.connect(Address::First));
            let admin = admin.expect("the settings are valid").force(true);
            let admin = (process.world.dead().iter()).fold(admin, |it, pid| it.gone(pid));
            let admin = process.driver().serial_admin(admin);
            admin.raise_async(serials).await
        }
    };
    raise_outcome(process, raised)
}

/// Answers each alert: it skips, raises the keys that may have no record, and calls the rest new.
pub(super) async fn end_pauses(process: Process, tenants: Tenants) {
    let world = &process.world;
    loop {
        await_page(&process).await;
        let recovery = store_admin(&process).recovery_async().await;
        let Some(recovery) = outcome(&process, "recover", recovery) else {
            continue;
        };
        if recovery.is_empty || !recovery.waiting.is_empty() {
            let skip = world.covering_skip();
            outcome(
                &process,
                "skip",
                store_admin(&process).skip_async(skip).await,
            );
            continue;
        }
        // An export has all that was issued only if each holder has either died before it, or can
        // report its blocks.
        if world.calm_for_us() <= Some(NOTICE_US) {
            continue;
        }
        let (lacks_name, lacks_key, is_unused) = {
            let issued = &mut *lock(&tenants.issued);
            let lacks = [&mut issued.lacks_name, &mut issued.lacks_key].map(std::mem::take);
            (lacks[0], lacks[1], issued.numbers.is_empty())
        };
        let admin = store_admin(&process);
        if lacks_name && is_unused {
            outcome(
                &process,
                "declare new",
                admin.declare_new_async(Some(NAME)).await,
            );
        } else if (lacks_name || lacks_key) && raise_all(&process, &tenants).await == Some(true) {
            let declared = admin.declare_new_keys_async(NAME, None).await;
            outcome(&process, "declare new keys", declared);
        }
    }
}
