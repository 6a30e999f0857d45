//! HTTP and HTTPS. Each file imports only from those below it in this list.

mod download;

mod request;

mod icy;
mod proxy;
mod wire;

mod head;

pub(super) use download::Download;
pub use request::post_json;

#[cfg(feature = "fuzzing")]
pub(super) fn fuzz(bytes: &[u8]) {
    head::mend(bytes);
    let _ = std::io::copy(&mut icy::TitleFilter::new(bytes, 1, Default::default()), &mut std::io::sink());
}
