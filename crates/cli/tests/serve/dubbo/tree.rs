//! Looks into a ZooKeeper that serves as Dubbo's registry.

use nivid_testbed::{ZooKeeper, wait_until};
use zookeeper_client::{Client, Error};

use super::INTERFACE;

pub(super) const LOGIN: &str = "app:hunter2";

pub(super) fn with_client<T>(zookeeper: &ZooKeeper, work: impl AsyncFnOnce(&Client) -> T) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.unwrap().block_on(async {
        let connector = Client::connector().with_auth("digest", LOGIN.as_bytes());
        let address = format!("127.0.0.1:{}", zookeeper.port);
        work(&connector.connect(&address).await.unwrap()).await
    })
}

/// The path of each node below `/root`, with its data.
pub(super) fn nodes(zookeeper: &ZooKeeper, root: &str) -> Vec<(String, String)> {
    with_client(zookeeper, async |client| {
        let (mut found, mut waiting) = (Vec::new(), vec![format!("/{root}")]);
        while let Some(path) = waiting.pop() {
            match (
                client.get_data(&path).await,
                client.list_children(&path).await,
            ) {
                (Ok((data, _)), Ok(names)) => {
                    waiting.extend(names.iter().map(|name| format!("{path}/{name}")));
                    found.push((path, String::from_utf8_lossy(&data).into_owned()));
                }
                (Err(error), _) | (_, Err(error)) => assert_eq!(error, Error::NoNode),
            }
        }
        found
    })
}

/// The paths of the providers' nodes.
pub(super) fn providers(zookeeper: &ZooKeeper, root: &str) -> Vec<String> {
    let parent = format!("/{root}/{INTERFACE}/providers/");
    let paths = nodes(zookeeper, root).into_iter().map(|(path, _)| path);
    paths.filter(|path| path.starts_with(&parent)).collect()
}

#[track_caller]
pub(super) fn wait_for_providers(zookeeper: &ZooKeeper, root: &str, count: usize) -> Vec<String> {
    let mut listed = Vec::new();
    wait_until(&format!("{count} providers are listed"), || {
        listed = providers(zookeeper, root);
        listed.len() == count
    });
    listed
}
