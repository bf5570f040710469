//! `grpc.health.v1`, from the hub's readiness. It needs no token.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{BoxStream, unfold};
use nivid_proto::ids_server::SERVICE_NAME;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_server::Health;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::fault::Class;
use crate::hub::Hub;

const WATCH_EVERY: Duration = Duration::from_millis(250);

pub(super) struct Service(pub(super) Arc<Hub>);

/// Any name but the service's own is a generator's.
fn state_of(hub: &Hub, name: &str) -> ServingStatus {
    let generator = Some(name).filter(|name| !["", SERVICE_NAME].contains(name));
    match hub.readiness(generator) {
        Ok(()) => ServingStatus::Serving,
        Err(fault) if fault.class == Class::NotFound => ServingStatus::ServiceUnknown,
        Err(_) => ServingStatus::NotServing,
    }
}

fn reply(state: ServingStatus) -> HealthCheckResponse {
    HealthCheckResponse {
        status: state.into(),
    }
}

#[tonic::async_trait]
impl Health for Service {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match state_of(&self.0, &request.get_ref().service) {
            ServingStatus::ServiceUnknown => Err(Status::not_found(
                "no service or generator has that name; leave it empty to ask about the server",
            )),
            state => Ok(Response::new(reply(state))),
        }
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let drain = super::drain_of(&request);
        let watch = (
            Arc::clone(&self.0),
            request.into_inner().service,
            drain,
            None,
        );
        let changes = unfold(watch, |(hub, name, drain, told)| async move {
            loop {
                // Read first, so that the last word is that it no longer serves.
                let is_over = drain.is_cancelled();
                let state = state_of(&hub, &name);
                if told != Some(state) {
                    return Some((Ok(reply(state)), (hub, name, drain, Some(state))));
                }
                if is_over {
                    return None;
                }
                drain
                    .run_until_cancelled(tokio::time::sleep(WATCH_EVERY))
                    .await;
            }
        });
        Ok(Response::new(Box::pin(changes)))
    }
}
