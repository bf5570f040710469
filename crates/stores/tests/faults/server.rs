//! What the scenarios do to a server, whichever it is.

use nivid_testbed::{Etcd, EtcdCluster, MariaDb, Port, Postgres, Proxy, Redis, ZooKeeper};

pub(crate) trait Server {
    fn url(&self) -> String;

    fn ports(&self) -> Vec<&Port>;

    /// `kill -9`, of every member.
    fn kill(&mut self);

    /// Starts whatever was killed, and waits until it is ready.
    fn start(&mut self);

    /// Says whether it had a leader, and others to take its place.
    fn kill_leader(&mut self) -> bool {
        false
    }

    /// New proxies to its members, and the URL that leads through them.
    fn behind_proxies(&self) -> (Vec<Proxy>, String) {
        let mut url = self.url();
        let mut divert = |port: &Port| {
            let (proxy, direct) = (Proxy::start(port), format!("127.0.0.1:{port}"));
            assert!(url.contains(&direct));
            url = url.replace(&direct, &format!("127.0.0.1:{}", proxy.port));
            proxy
        };
        (self.ports().into_iter().map(&mut divert).collect(), url)
    }
}

macro_rules! single_servers {
    ($($server:ty),*) => {$(
        impl Server for $server {
            fn url(&self) -> String {
                <$server>::url(self)
            }

            fn ports(&self) -> Vec<&Port> {
                vec![&self.port]
            }

            fn kill(&mut self) {
                self.daemon.kill();
            }

            fn start(&mut self) {
                self.daemon.start();
            }
        }
    )*};
}

single_servers!(Postgres, MariaDb, Redis, Etcd, ZooKeeper);

impl Server for EtcdCluster {
    fn url(&self) -> String {
        EtcdCluster::url(self)
    }

    fn ports(&self) -> Vec<&Port> {
        self.members.iter().map(|member| &member.port).collect()
    }

    fn kill(&mut self) {
        self.members.iter_mut().for_each(Server::kill);
    }

    fn start(&mut self) {
        // None is ready without a quorum.
        self.members
            .iter_mut()
            .for_each(|member| member.daemon.spawn());
        self.members.iter_mut().for_each(Server::start);
    }

    fn kill_leader(&mut self) -> bool {
        EtcdCluster::kill_leader(self);
        true
    }
}
