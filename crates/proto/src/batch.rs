//! The message `Batch`.

use prost::bytes::{Buf, BufMut, Bytes};
use prost::encoding::{DecodeContext, WireType, bytes, skip_field, string};
use prost::{DecodeError, Message};

const INTEGERS: u32 = 1;
const TEXTS: u32 = 2;
const STORE_ID: u32 = 3;

/// IDs in the order of issue: integers or texts, never both.
///
/// It is not generated, so that the IDs move as one block of memory, which a server can encode a
/// part at a time. On the wire, a packed `repeated fixed64` and the `bytes` of its little-endian
/// values are the same.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    packed: Bytes,
    /// The IDs of a kind that is no integer.
    pub texts: Vec<String>,
    /// Sent after `texts`. A message that was received has none.
    encoded_texts: Bytes,
    /// The ID of the server's store; empty if it has none.
    pub store_id: String,
}

/// Adds `ids` to the bytes for [`Batch::set_encoded_integers`].
pub fn encode_integers(ids: impl ExactSizeIterator<Item = u64>, encoded: &mut Vec<u8>) {
    let start = encoded.len();
    encoded.resize(start + ids.len() * size_of::<u64>(), 0);
    let (slots, _) = encoded[start..].as_chunks_mut();
    (slots.iter_mut().zip(ids)).for_each(|(slot, id)| *slot = id.to_le_bytes());
}

/// Adds `ids` to the bytes for [`Batch::set_encoded_texts`].
pub fn encode_texts(ids: &[String], encoded: &mut Vec<u8>) {
    string::encode_repeated(TEXTS, ids, encoded);
}

impl Batch {
    /// The IDs of an integer kind.
    pub fn integers(&self) -> impl ExactSizeIterator<Item = u64> {
        let (values, _) = self.packed.as_chunks();
        values.iter().copied().map(u64::from_le_bytes)
    }

    /// Replaces the integers with those that [`encode_integers`] wrote.
    pub fn set_encoded_integers(&mut self, encoded: Bytes) {
        self.packed = encoded;
    }

    /// Gives it the texts that [`encode_texts`] wrote, to send.
    pub fn set_encoded_texts(&mut self, encoded: Bytes) {
        self.encoded_texts = encoded;
    }

    /// How many IDs a message that was received has, of either form.
    pub fn count(&self) -> usize {
        self.integers().len().max(self.texts.len())
    }
}

impl Message for Batch {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        if !self.packed.is_empty() {
            bytes::encode(INTEGERS, &self.packed, buffer);
        }
        string::encode_repeated(TEXTS, &self.texts, buffer);
        buffer.put_slice(&self.encoded_texts);
        if !self.store_id.is_empty() {
            string::encode(STORE_ID, &self.store_id, buffer);
        }
    }

    fn encoded_len(&self) -> usize {
        let mut length =
            string::encoded_len_repeated(TEXTS, &self.texts) + self.encoded_texts.len();
        if !self.packed.is_empty() {
            length += bytes::encoded_len(INTEGERS, &self.packed);
        }
        if !self.store_id.is_empty() {
            length += string::encoded_len(STORE_ID, &self.store_id);
        }
        length
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match tag {
            INTEGERS => bytes::merge(wire_type, &mut self.packed, buffer, context),
            TEXTS => string::merge_repeated(wire_type, &mut self.texts, buffer, context),
            STORE_ID => string::merge(wire_type, &mut self.store_id, buffer, context),
            _ => skip_field(wire_type, tag, buffer, context),
        }
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}
