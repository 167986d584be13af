//! The gRPC services that every listener offers: the fleet's, health and reflection.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use hyper::{Request, Response};
use tonic::body::Body;
use tonic::server::NamedService;
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::HealthServer;
use tonic_health::server::{HealthReporter, HealthService};
use tower::ServiceExt;

use super::core::limits;
use super::rpc::Service;
use crate::proto::DESCRIPTORS;
use crate::proto::fleet_service_server::FleetServiceServer;

const FLEET: &str = FleetServiceServer::<Service>::NAME;

#[derive(Clone)]
pub struct Routes {
    fleet: FleetServiceServer<Service>,
    standard: Arc<Standard>,
}

/// Few servers are ever asked for these, and reflection is large, so they are made on demand.
struct Standard {
    health: HealthReporter,
    routes: OnceLock<tonic::service::Routes>,
}

impl Routes {
    pub async fn new(service: Service) -> Self {
        let routes = Self {
            fleet: FleetServiceServer::new(service)
                .max_decoding_message_size(limits::REQUEST_BYTES),
            standard: Arc::new(Standard { health: HealthReporter::new(), routes: OnceLock::new() }),
        };
        routes.set_health(ServingStatus::NotServing).await;
        routes
    }

    /// The health service must say SERVING only while this server leads.
    pub async fn set_health(&self, status: ServingStatus) {
        for service in ["", FLEET] {
            self.standard.health.set_service_status(service, status).await;
        }
    }
}

impl Standard {
    fn routes(&self) -> &tonic::service::Routes {
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        self.routes.get_or_init(|| {
            let health = HealthService::from_health_reporter(self.health.clone());
            tonic::service::Routes::new(HealthServer::new(health))
                .add_service(reflection().build_v1().expect("the descriptors are ours"))
                .add_service(reflection().build_v1alpha().expect("the descriptors are ours"))
        })
    }
}

impl tower::Service<Request<Body>> for Routes {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        match request.uri().path().split('/').nth(1) {
            Some(FLEET) => self.fleet.call(request),
            _ => Box::pin(self.standard.routes().clone().oneshot(request)),
        }
    }
}
