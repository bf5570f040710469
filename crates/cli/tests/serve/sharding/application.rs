//! An application that inserts, updates and deletes orders, and remembers what it has committed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use nivid::shards::{Destination, ShardPlan};
use nivid::{Id, Nivid};
use nivid_testbed::wait_until;

use super::Site;

/// The guide looks this order up at the end, so it is left alone.
const EXAMPLE: &str = "item 12345";

#[derive(Clone, Debug, PartialEq)]
struct Order {
    user: u64,
    item: String,
}

/// The orders that should exist, by their IDs.
pub(super) struct Orders {
    by_id: BTreeMap<u64, Order>,
    /// Counts the attempts to write, and so gives each a text of its own.
    turn: u64,
}

fn order(row: &str) -> (u64, Order) {
    let cells: Vec<_> = row.split('\t').collect();
    let (user, item) = (cells[1].parse().unwrap(), cells[2].to_owned());
    (cells[0].parse().unwrap(), Order { user, item })
}

impl Orders {
    pub(super) fn in_the_old_table(site: &Site) -> Self {
        let rows = site.sql("SELECT id, user_id, item FROM orders");
        let by_id = rows.lines().map(order).collect();
        Self { by_id, turn: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    /// Each old ID must lead to a new one of its own, which has the order's time.
    pub(super) fn take_their_new_ids(&mut self, site: &Site) {
        let pairs = site.sql(
            "SELECT old_id, m.id, UNIX_TIMESTAMP(created_at)
             FROM order_ids m JOIN orders o ON o.id = old_id",
        );
        let layout = nivid::Layout::preset("sharded").unwrap();
        let layout = layout.with_epoch(1_546_300_800_000).unwrap();
        let mut old = std::mem::take(&mut self.by_id);
        for pair in pairs.lines() {
            let cells: Vec<u64> = pair.split('\t').map(|it| it.parse().unwrap()).collect();
            let made_ms = layout.decode(Id::new(cells[1])).unwrap().unix_ms();
            assert_eq!(made_ms as u64 / 1000, cells[2], "{pair}");
            let order = old.remove(&cells[0]).expect(pair);
            assert_eq!(self.by_id.insert(cells[1], order), None, "{pair}");
        }
        assert_eq!(old, BTreeMap::new());
    }

    /// Reads every table. Each order is there once, as it was last written, in the table to which
    /// both its ID and its user lead.
    pub(super) fn assert_are_in_their_tables(&self, site: &Site, count: usize) {
        let tables = site.sql(
            r"SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables
              WHERE table_schema LIKE 'shop\_%'",
        );
        assert_eq!(tables.lines().count(), count, "{tables}");
        let (plan, mut found) = (Plan::of(site), BTreeSet::new());
        for table in tables.lines() {
            let rows = site.sql(&format!("SELECT id, user_id, item FROM {table}"));
            assert!(!rows.is_empty(), "{table} is empty");
            for (id, order) in rows.lines().map(order) {
                assert_eq!(self.by_id.get(&id), Some(&order), "{id} in {table}");
                assert_eq!(plan.table_of_id(id), table, "{id}");
                assert_eq!(plan.table_of_user(order.user), table, "{id}");
                assert!(found.insert(id), "{id} is there twice");
            }
        }
        assert_eq!(found.len(), self.len(), "orders are missing");
    }
}

/// The settings, as a process read them at its start.
struct Plan {
    nivid: Nivid,
    shards: ShardPlan,
}

impl Plan {
    fn of(site: &Site) -> Self {
        let nivid = Nivid::from_file(site.directory.path().join("nivid.toml")).unwrap();
        let shards = nivid.shards("orders").unwrap().clone();
        Self { nivid, shards }
    }

    fn new_id(&self, user: u64) -> u64 {
        let orders = self.nivid.generator("orders").unwrap();
        let keyed = orders.with_key(&user.to_string()).unwrap();
        keyed.next_id().unwrap().as_u64()
    }

    fn table_of_id(&self, id: u64) -> String {
        in_sql(&self.shards.route(Id::new(id)).unwrap())
    }

    fn table_of_user(&self, user: u64) -> String {
        in_sql(&self.shards.route_key(&user.to_string()).unwrap())
    }
}

fn in_sql(place: &Destination<'_>) -> String {
    place.to_string().replace(' ', ".")
}

#[derive(Default)]
struct Progress {
    commits: AtomicU64,
    should_stop: AtomicBool,
}

/// A thread that writes until it is stopped or refused.
pub(super) struct Application {
    progress: Arc<Progress>,
    /// Gives the orders, and the server's refusal if there was one.
    thread: JoinHandle<(Orders, String)>,
}

impl Application {
    pub(super) fn on_the_old_table(site: &Site, orders: Orders) -> Self {
        Self::start(site, orders, None)
    }

    pub(super) fn on_the_plan(site: &Site, orders: Orders) -> Self {
        Self::start(site, orders, Some(Plan::of(site)))
    }

    fn start(site: &Site, mut orders: Orders, plan: Option<Plan>) -> Self {
        let mut connection = Connection::open(site);
        let progress = Arc::new(Progress::default());
        let shared = Arc::clone(&progress);
        let thread = thread::spawn(move || {
            while !shared.should_stop.load(Relaxed)
                && write(&mut connection, &mut orders, plan.as_ref()).is_some()
            {
                shared.commits.fetch_add(1, Relaxed);
            }
            (orders, connection.close())
        });
        let application = Self { progress, thread };
        application.writes_on();
        application
    }

    fn commits(&self) -> u64 {
        self.progress.commits.load(Relaxed)
    }

    /// Waits for some writes of each sort.
    pub(super) fn writes_on(&self) {
        let goal = self.commits() + 30;
        wait_until("the application to write", || self.commits() >= goal);
    }

    #[track_caller]
    pub(super) fn writes_during<T>(&self, step: impl FnOnce() -> T) {
        let before = self.commits();
        step();
        assert!(self.commits() > before, "nothing was written meanwhile");
        println!("        {} writes meanwhile", self.commits() - before);
    }

    #[track_caller]
    pub(super) fn expect_refusal(self, words: &str) -> Orders {
        wait_until("a write to be refused", || self.thread.is_finished());
        let (orders, refusal) = self.thread.join().unwrap();
        assert!(refusal.contains(words), "{refusal}");
        orders
    }

    #[track_caller]
    pub(super) fn stop(self) -> Orders {
        self.progress.should_stop.store(true, Relaxed);
        let (orders, refusal) = self.thread.join().unwrap();
        assert_eq!(refusal, "");
        orders
    }
}

/// Makes one write, and notes it in `orders` if it was committed.
fn write(connection: &mut Connection, orders: &mut Orders, plan: Option<&Plan>) -> Option<()> {
    orders.turn += 1;
    let (turn, item) = (orders.turn, format!("turn {}", orders.turn));
    let scattered = turn.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1;
    let table_of = |id| plan.map_or("shop.orders".to_owned(), |plan| plan.table_of_id(id));
    if turn.is_multiple_of(2) {
        let user = scattered % 20_011;
        let id = plan.map(|plan| plan.new_id(user));
        // Orders do not commit in the order of their times.
        let counted = connection.commit(&format!(
            "INSERT INTO {} VALUE ({}, {user}, '{item}', NOW() - INTERVAL {} SECOND)",
            table_of(id.unwrap_or(0)),
            id.unwrap_or(0),
            scattered % 59
        ))?;
        orders
            .by_id
            .insert(id.unwrap_or(counted), Order { user, item });
        return Some(());
    }
    // Half of the changes are to the newest order, which may not have been copied yet.
    let (&first, &last) = (
        orders.by_id.keys().next()?,
        orders.by_id.keys().next_back()?,
    );
    let from = if turn % 4 == 1 {
        last
    } else {
        first + scattered % (last - first)
    };
    let mut candidates = orders.by_id.range(from..);
    let (&id, _) = candidates.find(|(_, order)| order.item != EXAMPLE)?;
    let table = table_of(id);
    if turn.is_multiple_of(3) {
        connection.commit(&format!("DELETE FROM {table} WHERE id = {id}"))?;
        orders.by_id.remove(&id);
    } else {
        connection.commit(&format!(
            "UPDATE {table} SET item = '{item}' WHERE id = {id}"
        ))?;
        orders.by_id.get_mut(&id)?.item = item;
    }
    Some(())
}

/// The `mariadb` client, which ends at the first error.
struct Connection {
    client: Child,
    replies: BufReader<ChildStdout>,
}

impl Connection {
    fn open(site: &Site) -> Self {
        let mut command = site.database.client();
        command.args(["--batch", "--skip-column-names", "--unbuffered"]);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut client = piped.stderr(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(client.stdout.take().unwrap());
        Self { client, replies }
    }

    /// Gives the last `AUTO_INCREMENT` value, or nothing if `statement` was refused. The transaction
    /// stays open for a moment, so that the guide's steps meet uncommitted writes.
    fn commit(&mut self, statement: &str) -> Option<u64> {
        let script = format!(
            "BEGIN; {statement}; SET @rows = ROW_COUNT(); DO SLEEP(0.005); COMMIT; \
             SELECT @rows, LAST_INSERT_ID();\n"
        );
        let stdin = self.client.stdin.as_mut().unwrap();
        stdin.write_all(script.as_bytes()).unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        let (rows, counted) = reply.trim_end().split_once('\t')?;
        assert_eq!(rows, "1", "{statement}");
        Some(counted.parse().unwrap())
    }

    /// What the client said on stderr.
    fn close(self) -> String {
        String::from_utf8(self.client.wait_with_output().unwrap().stderr).unwrap()
    }
}
