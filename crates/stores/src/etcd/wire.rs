//! The parts of etcd's v3 API that the store uses, with the field numbers of its `rpc.proto` and
//! `kv.proto`. Declaring them here keeps protoc out of the build.

use prost::Message;

pub(super) trait Call: Message + Clone + 'static {
    const PATH: &'static str;
    type Reply: Message + Default + 'static;
}

/// Linearizable, since `serializable` is left out. Replies are in the order of their keys.
#[derive(Clone, Message)]
pub(super) struct Range {
    #[prost(bytes = "vec", tag = "1")]
    pub(super) key: Vec<u8>,
    /// Empty for `key` alone.
    #[prost(bytes = "vec", tag = "2")]
    pub(super) range_end: Vec<u8>,
    #[prost(int64, tag = "3")]
    pub(super) limit: i64,
}

#[derive(Clone, Copy, Message)]
pub(super) struct Header {
    #[prost(uint64, tag = "1")]
    pub(super) cluster_id: u64,
    #[prost(uint64, tag = "2")]
    pub(super) member_id: u64,
    #[prost(int64, tag = "3")]
    pub(super) revision: i64,
    #[prost(uint64, tag = "4")]
    pub(super) raft_term: u64,
}

#[derive(Message)]
pub(super) struct RangeReply {
    #[prost(message, repeated, tag = "2")]
    pub(super) kvs: Vec<KeyValue>,
    #[prost(bool, tag = "3")]
    pub(super) more: bool,
}

#[derive(Message)]
pub(super) struct KeyValue {
    #[prost(bytes = "vec", tag = "1")]
    pub(super) key: Vec<u8>,
    #[prost(int64, tag = "2")]
    pub(super) create_revision: i64,
    #[prost(int64, tag = "3")]
    pub(super) mod_revision: i64,
    #[prost(bytes = "vec", tag = "5")]
    pub(super) value: Vec<u8>,
}

impl Call for Range {
    const PATH: &'static str = "/etcdserverpb.KV/Range";
    type Reply = RangeReply;
}

#[derive(Clone, Message)]
pub(super) struct Txn {
    #[prost(message, repeated, tag = "1")]
    compare: Vec<Compare>,
    #[prost(message, repeated, tag = "2")]
    success: Vec<Operation>,
}

const TARGET_CREATE: i32 = 1;
const TARGET_VALUE: i32 = 3;

/// A test for equality, since `result` is left out. The last two fields are a `oneof`.
#[derive(Clone, Message)]
struct Compare {
    #[prost(int32, tag = "2")]
    target: i32,
    #[prost(string, tag = "3")]
    key: String,
    #[prost(int64, optional, tag = "5")]
    create_revision: Option<i64>,
    #[prost(string, optional, tag = "7")]
    value: Option<String>,
}

#[derive(Clone, Message)]
struct Operation {
    #[prost(message, optional, tag = "1")]
    request_range: Option<Range>,
    #[prost(message, optional, tag = "2")]
    request_put: Option<Put>,
    #[prost(message, optional, tag = "3")]
    request_delete_range: Option<Delete>,
}

#[derive(Clone, Message)]
struct Delete {
    #[prost(string, tag = "1")]
    key: String,
}

#[derive(Clone, Message)]
struct Put {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
pub(super) struct TxnReply {
    #[prost(message, required, tag = "1")]
    pub(super) header: Header,
    #[prost(bool, tag = "2")]
    pub(super) succeeded: bool,
    #[prost(message, repeated, tag = "3")]
    responses: Vec<OperationReply>,
}

#[derive(Message)]
struct OperationReply {
    #[prost(message, optional, tag = "1")]
    response_range: Option<RangeReply>,
}

impl TxnReply {
    /// What each key of [`Txn::read`] holds, in their order.
    pub(super) fn found<const N: usize>(self) -> [Option<KeyValue>; N] {
        let mut replies = self.responses.into_iter();
        std::array::from_fn(|_| replies.next()?.response_range?.kvs.pop())
    }
}

impl Txn {
    /// Reads `keys` at one revision. It is linearizable, and adds nothing to the log.
    pub(super) fn read(keys: impl IntoIterator<Item = String>) -> Self {
        let read = |key: String| Operation {
            request_range: Some(Range {
                key: key.into_bytes(),
                ..Range::default()
            }),
            ..Operation::default()
        };
        Self {
            compare: Vec::new(),
            success: keys.into_iter().map(read).collect(),
        }
    }

    pub(super) fn swap(key: String, expected: Option<&str>, new: &str) -> Self {
        let put = Put {
            key: key.clone(),
            value: new.to_owned(),
        };
        let operation = Operation {
            request_put: Some(put),
            ..Operation::default()
        };
        Self::if_holds(key, expected, operation)
    }

    pub(super) fn delete(key: String, expected: &str) -> Self {
        let operation = Operation {
            request_delete_range: Some(Delete { key: key.clone() }),
            ..Operation::default()
        };
        Self::if_holds(key, Some(expected), operation)
    }

    /// An absent key was created at revision 0, and equals no value, not even the empty one.
    fn if_holds(key: String, expected: Option<&str>, operation: Operation) -> Self {
        Self {
            compare: vec![Compare {
                target: expected.map_or(TARGET_CREATE, |_| TARGET_VALUE),
                key,
                create_revision: expected.is_none().then_some(0),
                value: expected.map(str::to_owned),
            }],
            success: vec![operation],
        }
    }
}

impl Call for Txn {
    const PATH: &'static str = "/etcdserverpb.KV/Txn";
    type Reply = TxnReply;
}

#[derive(Clone, Message)]
pub(super) struct MemberStatus {}

#[derive(Message)]
pub(super) struct MemberStatusReply {
    #[prost(message, required, tag = "1")]
    pub(super) header: Header,
    /// The last entry of the log that the member knows to be committed.
    #[prost(uint64, tag = "5")]
    pub(super) raft_index: u64,
}

impl Call for MemberStatus {
    const PATH: &'static str = "/etcdserverpb.Maintenance/Status";
    type Reply = MemberStatusReply;
}

/// Never to be logged: `Message` makes it `Debug`.
#[derive(Clone, Message)]
pub(super) struct Authenticate {
    #[prost(string, tag = "1")]
    pub(super) name: String,
    #[prost(string, tag = "2")]
    pub(super) password: String,
}

#[derive(Message)]
pub(super) struct AuthenticateReply {
    #[prost(string, tag = "2")]
    pub(super) token: String,
}

impl Call for Authenticate {
    const PATH: &'static str = "/etcdserverpb.Auth/Authenticate";
    type Reply = AuthenticateReply;
}
