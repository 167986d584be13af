//! The one table from each RPC to the least role that may call it.

use crate::server::core::policy::Role;

/// `path` is `/SERVICE/METHOD`. Whatever is not named here is for admins, so a new RPC starts closed.
pub fn least_role(path: &str) -> Role {
    match path.strip_prefix('/').and_then(|path| path.split_once('/')) {
        Some(("fleetcoord.v1.FleetService", method)) => match method {
            "Check" | "GetStatus" | "GetHealth" | "GetCalm" | "Why" | "ListTasks" | "ListGates"
            | "ListClaims" | "ListSessions" | "ListCooldowns" | "ListArms" | "ListSupply"
            | "WatchEvents" => Role::Read,
            "Select" | "Claim" | "Renew" | "Release" | "Report" | "Attach" | "Grade"
            | "SetSupply" => Role::Agent,
            _ => Role::Admin,
        },
        Some((
            "grpc.health.v1.Health"
            | "grpc.reflection.v1.ServerReflection"
            | "grpc.reflection.v1alpha.ServerReflection",
            _,
        )) => Role::Read,
        _ => Role::Admin,
    }
}
