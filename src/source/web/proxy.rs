//! Which proxy a URL goes through, by the variables that curl reads.

use std::io;
use std::net::IpAddr;

use url::Url;

pub(super) fn proxy_for(url: &Url, variable: impl Fn(&str) -> Option<String>) -> io::Result<Option<Url>> {
    let first =
        |names: &[&str]| names.iter().find_map(|name| variable(name).filter(|value| !value.is_empty()));
    // Upper-case HTTP_PROXY is not read: a web server sets it from a client's header.
    let own =
        if url.scheme() == "https" { first(&["https_proxy", "HTTPS_PROXY"]) } else { first(&["http_proxy"]) };
    let exceptions = first(&["no_proxy", "NO_PROXY"]).unwrap_or_default().to_lowercase();
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
    let is_exempt =
        exceptions == "*" || exceptions.split([',', ' ', '\t']).any(|pattern| covers(pattern, host));
    if is_exempt {
        return Ok(None);
    }
    let Some(proxy) = own.or_else(|| first(&["all_proxy", "ALL_PROXY"])) else {
        return Ok(None);
    };
    let proxy = if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
    match Url::parse(&proxy) {
        Ok(proxy) if ["http", "https"].contains(&proxy.scheme()) => Ok(Some(proxy)),
        Ok(proxy) => Err(io::Error::other(format!("a {}:// proxy is not supported", proxy.scheme()))),
        Err(error) => Err(io::Error::other(format!("the proxy variable is not a valid URL: {error}"))),
    }
}

/// A pattern is a domain with all below it, an address, or a range such as 10.0.0.0/8.
fn covers(pattern: &str, host: &str) -> bool {
    let bits = |address: &str| match address.trim_matches(['[', ']']).parse().ok()? {
        IpAddr::V4(address) => Some((u128::from(address.to_bits()), 32u32)),
        IpAddr::V6(address) => Some((address.to_bits(), 128)),
    };
    let Some((address, width)) = bits(host) else {
        let domain = pattern.trim_matches('.');
        return !domain.is_empty()
            && host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    };
    let (network, prefix) = match pattern.split_once('/') {
        Some((network, prefix)) => (network, prefix.parse().ok()),
        None => (pattern, Some(width)),
    };
    let Some(prefix) = prefix else { return false };
    let Some((network, its_width)) = bits(network) else { return false };
    its_width == width && (address ^ network).checked_shr(width.saturating_sub(prefix)).unwrap_or(0) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variables_mean_what_they_mean_to_curl() {
        for (variables, url, want) in [
            ("http_proxy=a:1|https_proxy=b:1", "http://host/", Some("a")),
            ("http_proxy=a:1|HTTPS_PROXY=b:1", "https://host/", Some("b")),
            ("HTTP_PROXY=a:1|https_proxy=b:1", "http://host/", None),
            ("http_proxy=|ALL_PROXY=http://c:1", "http://host/", Some("c")),
            ("all_proxy=c:1|no_proxy=one, .Host.org", "http://www.host.org/", None),
            ("all_proxy=c:1|no_proxy=host.org,", "http://myhost.org/", Some("c")),
            ("all_proxy=c:1|NO_PROXY=10.0.0.0/8,::1", "http://10.2.3.4:80/", None),
            ("all_proxy=c:1|NO_PROXY=10.0.0.0/8,::1", "http://[::1]/", None),
            ("all_proxy=c:1|NO_PROXY=10.0.0.0/8,0.1", "http://11.0.0.1/", Some("c")),
            ("all_proxy=socks5://c|no_proxy=*", "http://host/", None),
        ] {
            let variable =
                |name: &str| variables.split('|').find_map(|it| Some(it.strip_prefix(name)?[1..].into()));
            let proxy = proxy_for(&url.parse().unwrap(), variable).unwrap();
            assert_eq!(proxy.as_ref().and_then(Url::host_str), want, "{variables} {url}");
        }
    }
}
