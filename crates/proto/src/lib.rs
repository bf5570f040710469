//! The gRPC definition of the ID service.
