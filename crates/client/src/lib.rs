//! A client for the ID service.
