//! A store, the processes that use it, and every ID that they have issued.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use nivid::admin::{StoreAdmin, StoreStatus};
use nivid::{
    Counter, CounterBuilder, Error, ErrorKind, Health, Id, Result, Serial, SerialBuilder,
    Snowflake, SnowflakeBuilder, Store, Template,
};
use nivid_testbed::{Flow, Proxy};

/// Long enough for any restart or election.
pub(super) const TIMEOUT: Duration = Duration::from_secs(60);
/// The default lease on a server, with `max_ahead` and `max_skew`.
const SNOWFLAKE_WAIT: Duration = Duration::from_secs(180 + 1 + 10);

pub(super) fn orders() -> SnowflakeBuilder {
    Snowflake::builder("orders").timeout(TIMEOUT)
}

/// Each call goes to the store.
fn users() -> CounterBuilder {
    Counter::builder("users").block(1).timeout(TIMEOUT)
}

/// It has a block in hand from its opening.
fn invoices() -> SerialBuilder {
    let template = Template::parse("{random:8}", None).unwrap();
    Serial::builder("invoices", template)
        .block(1_000)
        .timeout(TIMEOUT)
}

#[derive(Default)]
struct Issued {
    all: HashSet<String>,
    latest_snowflake: Id,
    serial_key: Option<String>,
}

#[derive(Clone)]
pub(super) struct Site {
    pub(super) url: String,
    pub(super) store_id: String,
    issued: Arc<Mutex<Issued>>,
}

impl Site {
    pub(super) fn create(url: &str) -> Self {
        Self {
            url: url.to_owned(),
            store_id: nivid::admin::init(nivid_stores::open(url).unwrap()).unwrap(),
            issued: Arc::default(),
        }
    }

    /// For an operator.
    pub(super) fn store(&self) -> Arc<dyn Store> {
        nivid_stores::open(&self.url).unwrap()
    }

    pub(super) fn admin(&self) -> StoreAdmin {
        StoreAdmin::new(self.store()).store_id(&self.store_id)
    }

    pub(super) fn status(&self) -> StoreStatus {
        nivid::admin::inspect(self.store(), TIMEOUT).unwrap()
    }

    pub(super) fn route(&self) -> Route {
        let (proxies, url) = Proxy::divert(&self.url);
        let store = nivid_stores::open(&url).unwrap();
        Route { store, proxies }
    }

    /// A new process, which has issued every kind.
    #[track_caller]
    pub(super) fn start(&self) -> Process {
        let route = self.route();
        let process = Process {
            orders: orders().open(route.store()).unwrap(),
            users: users().open(route.store()).unwrap(),
            invoices: invoices().open(route.store()).unwrap(),
            route,
        };
        self.issue(&process);
        self.assert_same_serial_key();
        process
    }

    /// Under another key serials would repeat, but too rarely for a test to see.
    #[track_caller]
    fn assert_same_serial_key(&self) {
        let records = block_on(self.store().list("", Instant::now() + TIMEOUT)).unwrap();
        let mut values = records.iter().map(|(_, value)| value);
        let key = values.find_map(|value| value.split_once(r#""key":""#)?.1.split('"').next());
        let (key, first) = (key.unwrap(), &mut self.issued.lock().unwrap().serial_key);
        assert_eq!(key, first.get_or_insert_with(|| key.to_owned()));
    }

    /// A new process issues every kind, and ends.
    #[track_caller]
    pub(super) fn visit(&self) {
        self.start().close();
    }

    #[track_caller]
    pub(super) fn issue(&self, process: &Process) {
        self.note("counter", process.users.next_id().unwrap());
        self.note("serial", process.invoices.next_id().unwrap());
        self.issue_snowflakes(&process.orders);
    }

    /// `try_next` fails where a caller would have had to wait.
    #[track_caller]
    pub(super) fn issue_snowflakes(&self, orders: &Snowflake) {
        for _ in 0..100 {
            let id = orders.try_next().unwrap();
            self.note("Snowflake", id);
            let latest = &mut self.issued.lock().unwrap().latest_snowflake;
            *latest = id.max(*latest);
        }
    }

    #[track_caller]
    pub(super) fn note(&self, kind: &str, id: impl Display) {
        let id = format!("{kind} {id}");
        let is_new = self.issued.lock().unwrap().all.insert(id.clone());
        assert!(is_new, "the {id} was issued twice");
    }

    /// What stops a new process's Snowflake, counter and serial. Each opens as a process's first.
    #[track_caller]
    pub(super) fn refusals(&self, kind: ErrorKind) -> [Error; 3] {
        let routes = [(); 3].map(|()| self.route());
        let refusals = [
            orders().open(routes[0].store()).unwrap_err(),
            users().open(routes[1].store()).unwrap_err(),
            invoices().open(routes[2].store()).unwrap_err(),
        ];
        assert!(refusals.iter().all(|it| it.kind() == kind), "{refusals:#?}");
        refusals
    }

    /// Snowflakes are told how long to wait, and the other kinds that someone has to act.
    #[track_caller]
    pub(super) fn assert_paused(&self) {
        let [snowflake, counts @ ..] = self.refusals(ErrorKind::StoreWentBack);
        assert_waits_out_the_lease(&snowflake);
        for refusal in counts.into_iter().chain(self.status().pause) {
            assert_eq!(refusal.retry_after(), None, "{refusal}");
            assert!(refusal.message().contains("nivid recover"), "{refusal}");
        }
        assert!(self.status().pause.is_some());
    }

    /// Ends the Snowflakes' wait, as an operator does who knows the latest ID.
    #[track_caller]
    pub(super) fn raise_snowflakes(&self) {
        let latest = self.issued.lock().unwrap().latest_snowflake;
        let silent = orders().admin(self.store()).unwrap().raise(latest);
        assert_eq!(silent.unwrap(), []);
    }
}

#[track_caller]
pub(super) fn assert_waits_out_the_lease(refusal: &Error) {
    assert_eq!(refusal.kind(), ErrorKind::StoreWentBack, "{refusal}");
    let expected = SNOWFLAKE_WAIT - TIMEOUT..SNOWFLAKE_WAIT + Duration::from_secs(1);
    let wait = refusal.retry_after();
    assert!(
        wait.is_some_and(|wait| expected.contains(&wait)),
        "{wait:?} after {refusal}"
    );
}

/// One process's way to the server. A process remembers a store by its location, so generators on
/// another route know nothing of what these have seen.
pub(super) struct Route {
    store: Arc<dyn Store>,
    proxies: Vec<Proxy>,
}

impl Route {
    pub(super) fn store(&self) -> Arc<dyn Store> {
        Arc::clone(&self.store)
    }

    pub(super) fn set(&self, flow: Flow) {
        self.proxies.iter().for_each(|proxy| proxy.set(flow));
    }
}

pub(super) struct Process {
    pub(super) orders: Snowflake,
    pub(super) users: Counter,
    pub(super) invoices: Serial,
    pub(super) route: Route,
}

impl Process {
    pub(super) fn health(&self) -> [Health; 3] {
        [
            self.orders.health(),
            self.users.health(),
            self.invoices.health(),
        ]
    }

    #[track_caller]
    pub(super) fn close(self) {
        let closed: [Result<()>; 3] = [
            self.orders.close(),
            self.users.close(),
            self.invoices.close(),
        ];
        assert!(closed.iter().all(Result::is_ok), "{closed:#?}");
    }
}
