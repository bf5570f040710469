//! A Redis Cluster.

use crate::{Port, Redis, wait_until};

const SLOTS: [[&str; 2]; 3] = [["0", "5460"], ["5461", "10922"], ["10923", "16383"]];

/// Durable members of one Cluster.
pub struct RedisCluster {
    /// Three primaries, then any replicas.
    pub members: Vec<Redis>,
    /// Where each member talks to the others.
    buses: Vec<Port>,
}

impl RedisCluster {
    /// Starts three primaries that share the slots.
    pub fn start() -> Self {
        let mut cluster = Self {
            members: Vec::new(),
            buses: Vec::new(),
        };
        for (place, [first, last]) in SLOTS.into_iter().enumerate() {
            let member = cluster.launch();
            let epoch = (place + 1).to_string();
            assert_eq!(member.cli(&["CLUSTER", "SET-CONFIG-EPOCH", &epoch]), "OK");
            assert_eq!(member.cli(&["CLUSTER", "ADDSLOTSRANGE", first, last]), "OK");
            cluster.introduce_newest();
        }
        cluster.wait_for_all("cluster_state:ok", &["CLUSTER", "INFO"]);
        cluster
    }

    /// Adds a replica of the member at `primary`, and waits until it has the data.
    pub fn add_replica(&mut self, primary: usize) {
        let id = self.members[primary].cli(&["CLUSTER", "MYID"]);
        self.launch();
        self.introduce_newest();
        let replica = self.members.last().expect("the new member");
        wait_until("the replica knows its primary", || {
            replica.cli(&["CLUSTER", "REPLICATE", &id]) == "OK"
        });
        replica.wait_for_primary();
        self.wait_for_all(&format!("slave {id}"), &["CLUSTER", "NODES"]);
    }

    /// The place of the primary that holds `key`, which must exist.
    pub fn holder_of(&self, key: &str) -> usize {
        let holds = |member: &Redis| member.cli(&["EXISTS", key]) == "1";
        self.members.iter().position(holds).expect("the key")
    }

    /// Its URL as a store.
    pub fn url(&self) -> String {
        format!("redis+cluster://{}", Redis::hosts(&self.members))
    }

    fn launch(&mut self) -> &Redis {
        let bus = Port::free();
        let flags =
            format!("--cluster-enabled yes --cluster-port {bus} --repl-diskless-sync-delay 0");
        self.buses.push(bus);
        self.members
            .push_mut(Redis::durable(&Vec::from_iter(flags.split(' '))))
    }

    fn introduce_newest(&self) {
        let (newest, others) = self.members.split_last().expect("a member");
        for (other, bus) in others.iter().zip(&self.buses) {
            let (port, bus) = (other.port.to_string(), bus.to_string());
            assert_eq!(
                newest.cli(&["CLUSTER", "MEET", "127.0.0.1", &port, &bus]),
                "OK"
            );
        }
    }

    fn wait_for_all(&self, text: &str, query: &[&str]) {
        for member in &self.members {
            wait_until(&format!("every member shows {text}"), || {
                member.cli(query).contains(text)
            });
        }
    }
}
