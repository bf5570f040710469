//! The address at which consumers are told to find this server.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use tokio::net::lookup_host;

use crate::dubbo_settings::Registration;

/// `HOST:PORT`, or else why there is none.
pub(super) async fn address(
    registration: &Registration,
    listener: SocketAddr,
) -> Result<String, String> {
    if let Some((host, port)) = &registration.advertise {
        return Ok(format!("{host}:{}", port.unwrap_or(listener.port())));
    }
    let own = listener.ip().to_canonical();
    let mut routes = Vec::new();
    if own.is_unspecified() || own.is_loopback() {
        for server in &registration.servers {
            let found = lookup_host(server).await.into_iter().flatten();
            routes.extend(found.filter_map(source_towards));
        }
    }
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let interfaces = interfaces.filter(|each| each.is_oper_up() && !each.is_link_local());
    let host = choose(own, &routes, &Vec::from_iter(interfaces.map(|it| it.ip())))?;
    Ok(SocketAddr::new(host, listener.port()).to_string())
}

/// This host's address on the route to `server`. Connecting a UDP socket sends nothing.
fn source_towards(server: SocketAddr) -> Option<IpAddr> {
    let any: IpAddr = match server {
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect(server).ok()?;
    Some(socket.local_addr().ok()?.ip())
}

/// Consumers reach the registry, so they most likely reach the address that this host uses for it.
/// `routes` has those addresses.
fn choose(own: IpAddr, routes: &[IpAddr], interfaces: &[IpAddr]) -> Result<IpAddr, &'static str> {
    if own.is_loopback() && !routes.iter().all(IpAddr::is_loopback) {
        return Err(
            "Dubbo listens on loopback, and the registry is on the network; give --dubbo an \
             address that consumers can reach, or set dubbo_advertise",
        );
    }
    if !own.is_unspecified() {
        return Ok(own);
    }
    // `[::]` takes IPv4 too, and older consumers know nothing else.
    let best = |addresses: &[IpAddr]| {
        (addresses.iter().copied())
            .filter(|each| !each.is_loopback() && (each.is_ipv4() || own.is_ipv6()))
            .min_by_key(IpAddr::is_ipv6)
    };
    // A host with nothing but loopback has only consumers of its own.
    Ok((best(routes).or_else(|| best(interfaces))).unwrap_or(Ipv4Addr::LOCALHOST.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(own: &str, routes: &str, interfaces: &str) -> Result<String, &'static str> {
        let list = |text: &str| Vec::from_iter(text.split(' ').map(|it| it.parse().unwrap()));
        choose(own.parse().unwrap(), &list(routes), &list(interfaces)).map(|it| it.to_string())
    }

    #[test]
    fn a_listener_on_every_address_is_advertised_at_one_that_other_hosts_reach() {
        let interfaces = "127.0.0.1 2001:db8::5 198.51.100.1 192.0.2.5";
        for (own, routes, expected) in [
            ("0.0.0.0", "192.0.2.5", "192.0.2.5"),
            ("0.0.0.0", "127.0.0.1 192.0.2.5", "192.0.2.5"),
            ("0.0.0.0", "127.0.0.1", "198.51.100.1"),
            ("0.0.0.0", "2001:db8::5", "198.51.100.1"),
            ("::", "2001:db8::5 192.0.2.5", "192.0.2.5"),
            ("::", "2001:db8::5", "2001:db8::5"),
            ("198.51.100.1", "192.0.2.5", "198.51.100.1"),
            ("127.0.0.1", "::1 127.0.0.1", "127.0.0.1"),
        ] {
            assert_eq!(chosen(own, routes, interfaces).unwrap(), expected);
        }
        let alone = chosen("0.0.0.0", "127.0.0.1", "127.0.0.1");
        assert_eq!(alone.unwrap(), "127.0.0.1");
    }

    #[test]
    fn loopback_is_not_advertised_to_other_hosts() {
        let refusal = chosen("127.0.0.1", "192.0.2.5", "192.0.2.5").unwrap_err();
        assert!(refusal.ends_with("set dubbo_advertise"));
    }
}
