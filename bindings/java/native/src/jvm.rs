//! The few JNI functions that this library needs.
//!
//! The types stand in the signatures of native methods, so only the JVM makes them, and they are
//! valid for that call.

use std::ptr::null_mut;

use jni_sys::{JNIEnv, JNINativeInterface__1_4, jobject, jsize};
use nivid_bridge::nivid::{Error, Result};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Env(*mut JNIEnv);

/// A method's receiver or class, which the JVM keeps reachable until the method returns.
#[repr(transparent)]
pub(crate) struct Receiver(jobject);

/// A `String`, or null.
#[repr(transparent)]
pub(crate) struct Text(jobject);

/// A `long[]`, or null.
#[repr(transparent)]
pub(crate) struct Longs(jobject);

/// A `ByteBuffer`, or null.
#[repr(transparent)]
pub(crate) struct Buffer(jobject);

impl Buffer {
    pub(crate) const NULL: Self = Self(null_mut());
}

impl Text {
    pub(crate) const NULL: Self = Self(null_mut());
}

impl Env {
    #[inline]
    fn functions(&self) -> &JNINativeInterface__1_4 {
        // SAFETY: the JVM passed the pointer, and every JVM has the functions of version 1.4.
        unsafe { &(**self.0).v1_4 }
    }

    /// Reads UTF-16, since JNI's own UTF-8 differs from the real one, and a key would hash otherwise.
    #[inline]
    pub(crate) fn read(self, text: &Text) -> Result<Option<String>> {
        if text.0.is_null() {
            return Ok(None);
        }
        // SAFETY: `text` is a string, and `units` has room for all of it, which the JVM fills.
        let units = unsafe {
            let length = (self.functions().GetStringLength)(self.0, text.0);
            let mut units = Vec::with_capacity(length as usize);
            (self.functions().GetStringRegion)(self.0, text.0, 0, length, units.as_mut_ptr());
            units.set_len(length as usize);
            units
        };
        String::from_utf16(&units).map(Some).map_err(|_| {
            Error::invalid(
                "a string has half of a surrogate pair, which is no Unicode text; was it cut in \
                 the middle of a character?",
            )
        })
    }

    /// Null if the JVM is out of memory, which it then throws.
    pub(crate) fn text(self, text: &str) -> Text {
        let units = Vec::from_iter(text.encode_utf16());
        let length = jsize::try_from(units.len()).unwrap_or(jsize::MAX);
        // SAFETY: `units` has at least that length.
        Text(unsafe { (self.functions().NewString)(self.0, units.as_ptr(), length) })
    }

    /// Writes `values` at the start of `array`. The JVM throws if they do not fit.
    #[inline]
    pub(crate) fn write(self, array: &Longs, values: &[i64]) {
        if !array.0.is_null() {
            let length = jsize::try_from(values.len()).unwrap_or(jsize::MAX);
            let write = self.functions().SetLongArrayRegion;
            // SAFETY: `array` is a `long[]`, and `values` has at least that length.
            unsafe { write(self.0, array.0, 0, length, values.as_ptr()) };
        }
    }

    /// Null if the JVM is out of memory, which it then throws.
    pub(crate) fn longs(self, values: &[i64]) -> Longs {
        let length = jsize::try_from(values.len()).unwrap_or(jsize::MAX);
        // SAFETY: it takes no pointer but the JVM's own.
        let array = Longs(unsafe { (self.functions().NewLongArray)(self.0, length) });
        self.write(&array, values);
        array
    }

    /// A view of `memory`, which Java must not use after that is freed.
    pub(crate) fn buffer(self, memory: *const [u8]) -> Buffer {
        let (start, length) = (memory.cast_mut().cast(), memory.len() as i64);
        // SAFETY: the JVM only notes the address.
        Buffer(unsafe { (self.functions().NewDirectByteBuffer)(self.0, start, length) })
    }
}
