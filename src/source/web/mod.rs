//! HTTP and HTTPS. Each file imports only from those below it in this list.

mod download;

mod request;

mod icy;
mod proxy;
mod wire;

mod head;

pub(super) use download::Download;
