//! A server's node in ZooKeeper, through its troubles and the registry's.

use nivid_testbed::{Flow, Proxy, Signal, ZooKeeper, wait_until};
use zookeeper_client::{Client, Error};

use super::tree::{LOGIN, providers, wait_for_providers, with_client};
use super::wire::{Connection, READ_ONLY, gen_id};
use super::{Provider, SECRET, TOKENS};

fn wait_for_log(provider: &Provider, words: &str) {
    wait_until(words, || provider.server.daemon.log().contains(words));
}

#[test]
#[ignore = "needs ZooKeeper; run scripts/test"]
fn it_is_listed_again_after_every_loss_and_serves_meanwhile() {
    let mut zookeeper = ZooKeeper::start();
    let proxy = Proxy::start(&zookeeper.port);
    proxy.set(Flow::Cut);
    let registry = format!("zookeeper://127.0.0.1:{}?session=3000", proxy.port);
    let mut provider = Provider::start(5, &format!("dubbo_registry = {registry:?}"));
    let mut connection = Connection::to(&provider);
    wait_for_log(&provider, "check that ZooKeeper runs");
    connection.call(gen_id(&[])).long();
    proxy.set(Flow::Open);
    let first = wait_for_providers(&zookeeper, "dubbo", 1);
    let address = format!("/dubbo%3A%2F%2F127.0.0.1%3A{}%2F", provider.port);
    assert!(first[0].contains(&address), "{first:?}");

    with_client(&zookeeper, async |it| it.delete(&first[0], None).await).unwrap();
    wait_for_providers(&zookeeper, "dubbo", 1);

    proxy.set(Flow::Silent);
    wait_for_providers(&zookeeper, "dubbo", 0);
    connection.call(gen_id(&[])).long();
    proxy.set(Flow::Open);
    assert_ne!(wait_for_providers(&zookeeper, "dubbo", 1), first);

    zookeeper.wipe();
    wait_for_providers(&zookeeper, "dubbo", 1);

    proxy.set(Flow::Silent);
    let status = provider.server.daemon.exit_on(Signal::SIGTERM).unwrap();
    assert!(status.success());
    assert_eq!(connection.next().unwrap().flags, READ_ONLY);
}

#[test]
#[ignore = "needs ZooKeeper; run scripts/test"]
fn it_is_listed_only_while_it_can_issue_and_with_no_secret() {
    let zookeeper = ZooKeeper::start();
    let lines = |login: &str| {
        format!(
            "{TOKENS}\ndubbo_advertise = \"localhost:7\"\ndubbo_registry = \
             \"zookeeper://{login}@127.0.0.1:{}?group=shop&session=60000\"",
            zookeeper.port
        )
    };
    let mut provider = Provider::start(5, &lines(LOGIN));
    let node = wait_for_providers(&zookeeper, "shop", 1).remove(0);
    assert!(node.contains("/dubbo%3A%2F%2Flocalhost%3A7%2F"), "{node}");
    assert!(!node.contains("hunter") && !node.contains(SECRET), "{node}");
    let stranger = with_client(&zookeeper, async |_| {
        let stranger = Client::connect(&format!("127.0.0.1:{}", zookeeper.port)).await;
        stranger.unwrap().delete(&node, None).await
    });
    assert_eq!(stranger, Err(Error::NoAuth));

    let mistaken = Provider::start(6, &lines("app:hunter3"));
    wait_for_log(&mistaken, "check the user and password in dubbo_registry");
    assert!(!mistaken.server.daemon.log().contains("hunter"));

    // The session outlasts the test, so only a deletion explains an empty list.
    let mut connection = Connection::to(&provider);
    connection.call(gen_id(&["token", SECRET])).long();
    provider.server.daemon.signal(Signal::SIGTERM);
    assert_eq!(connection.next().unwrap().flags, READ_ONLY);
    assert_eq!(providers(&zookeeper, "shop"), [""; 0]);
    provider.server.daemon.end(Signal::SIGTERM);
    provider
        .server
        .run("serve --check --http off --grpc off --resp off");
    assert_eq!(providers(&zookeeper, "shop"), [""; 0]);
    assert!(!provider.server.daemon.log().contains("hunter"));
}

#[test]
#[ignore = "needs ZooKeeper; run scripts/test"]
fn a_server_that_cannot_issue_is_not_listed() {
    let zookeeper = ZooKeeper::start();
    let proxy = Proxy::start(&zookeeper.port);
    let port = nivid_testbed::Port::free();
    let registry = format!("dubbo_registry = {:?}", zookeeper.url());
    let settings = super::settings(&port, 5, &registry) + "lease = \"2s\"\n";
    let store = format!("zookeeper://127.0.0.1:{}", proxy.port);
    let server = crate::server::Server::start_on(&store, &settings);
    let provider = Provider { server, port };
    wait_for_providers(&zookeeper, "dubbo", 1);
    proxy.set(Flow::Cut);
    wait_for_providers(&zookeeper, "dubbo", 0);
    let refused = Connection::to(&provider).call(gen_id(&[]));
    refused.assert_refusal(80, "store-unavailable: ");
    proxy.set(Flow::Open);
    wait_for_providers(&zookeeper, "dubbo", 1);
    Connection::to(&provider).call(gen_id(&[])).long();
}
