//! `next_int` and `next`, written against Python's C API.
//!
//! PyO3's entry to a method, and Python's call of an inherited one, each cost about as much as an
//! ID does. These take the ID that is in hand, and leave all else to the methods of `Issuer`.

#![allow(unsafe_code, reason = "PyO3 has no safe way to add such a method")]

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use nivid_bridge::without_panic;
use pyo3::ffi::{self, Py_ssize_t, PyObject};
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::issuer::Issuer;

/// `Issuer._next_int` and `Issuer._next`, which are kept for good.
static GENERAL_NEXT_INT: AtomicPtr<PyObject> = AtomicPtr::new(null_mut());
static GENERAL_NEXT: AtomicPtr<PyObject> = AtomicPtr::new(null_mut());

/// Makes both methods `class`'s own. It must be `Issuer` or a subclass.
pub(crate) fn add_methods(class: &Bound<'_, PyType>) -> PyResult<()> {
    assert!(class.is_subclass_of::<Issuer>()?);
    let about = c"next_int($self, /, key=None)\n--\n\n\
                  The next ID of a Snowflake, a counter or the Redis script.";
    add_method(class, c"next_int", about, next_int, &GENERAL_NEXT_INT)?;
    let about = c"next($self, /, key=None)\n--\n\nThe next ID of any kind, as text.";
    add_method(class, c"next", about, next, &GENERAL_NEXT)
}

fn add_method(
    class: &Bound<'_, PyType>,
    name: &'static CStr,
    about: &'static CStr,
    function: ffi::PyCFunctionFastWithKeywords,
    general: &AtomicPtr<PyObject>,
) -> PyResult<()> {
    let (py, text) = (class.py(), name.to_string_lossy());
    let in_issuer = py.get_type::<Issuer>().getattr(format!("_{text}"))?;
    general.store(in_issuer.into_ptr(), Relaxed);
    let definition = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: name.as_ptr(),
        ml_meth: ffi::PyMethodDefPointer {
            PyCFunctionFastWithKeywords: function,
        },
        ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
        ml_doc: about.as_ptr(),
    }));
    // SAFETY: the definition is never freed, and its flags are those of the function's type.
    let method = unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyDescr_NewMethod(class.as_type_ptr(), definition))?
    };
    class.setattr(text, method)
}

unsafe extern "C" fn next_int(
    this: *mut PyObject,
    arguments: *const *mut PyObject,
    count: Py_ssize_t,
    keywords: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python calls a method with the GIL, and only on an instance of the method's class.
    unsafe {
        if count == 0
            && keywords.is_null()
            && let Ok(id) = without_panic(|| issuer(this).bridge.try_integer(None))
        {
            return ffi::PyLong_FromUnsignedLongLong(id.as_u64());
        }
        pass_on(&GENERAL_NEXT_INT, this, arguments, count, keywords)
    }
}

unsafe extern "C" fn next(
    this: *mut PyObject,
    arguments: *const *mut PyObject,
    count: Py_ssize_t,
    keywords: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: as for `next_int`. Python copies the text.
    unsafe {
        let copy = |text: &[u8]| {
            ffi::PyUnicode_DecodeASCII(text.as_ptr().cast(), text.len().cast_signed(), null())
        };
        if count == 0
            && keywords.is_null()
            && let Some(kind) = issuer(this).standard
            && let Ok(id) = without_panic(|| kind.with_next_ascii(copy))
        {
            return id;
        }
        pass_on(&GENERAL_NEXT, this, arguments, count, keywords)
    }
}

/// The caller holds the GIL, and `this` is an `Issuer` that outlives `'a`.
#[inline(always)]
unsafe fn issuer<'a>(this: *mut PyObject) -> &'a Issuer {
    // SAFETY: as the caller has promised.
    unsafe {
        let this = Borrowed::from_ptr(Python::assume_attached(), this);
        this.cast_unchecked::<Issuer>().get()
    }
}

/// Calls `general` with the key, if any. The caller holds the GIL, and passes what Python gave it.
#[inline(never)]
unsafe fn pass_on(
    general: &AtomicPtr<PyObject>,
    this: *mut PyObject,
    arguments: *const *mut PyObject,
    count: Py_ssize_t,
    keywords: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: `keywords` is null or a tuple of names, whose values follow the first `count`.
    unsafe {
        let is_key = |name| ffi::PyUnicode_CompareWithASCIIString(name, c"key".as_ptr()) == 0;
        let named = match keywords.is_null() {
            true => 0,
            false => ffi::PyTuple_Size(keywords),
        };
        let key = match (count, named) {
            (0, 0) => ffi::Py_None(),
            (1, 0) => *arguments,
            (0, 1) if is_key(ffi::PyTuple_GetItem(keywords, 0)) => *arguments,
            _ => {
                let message = c"this method takes at most one argument, `key`";
                ffi::PyErr_SetString(ffi::PyExc_TypeError, message.as_ptr());
                return null_mut();
            }
        };
        ffi::PyObject_CallFunctionObjArgs(general.load(Relaxed), this, key, null_mut::<PyObject>())
    }
}
