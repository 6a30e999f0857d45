//! EBML, the nested elements that Matroska is written in.

use crate::base::{Failure, Outcome};
use crate::source::Input;

/// The largest element that is read whole.
const MAX_BYTES: u64 = 32 << 20;

/// A number whose first byte tells its width: the value without that mark, and the width.
pub(super) fn varying(bytes: &[u8]) -> Option<(u64, usize)> {
    let width = bytes.first()?.leading_zeros() as usize + 1;
    Some((number(bytes.get(..width).filter(|_| width <= 8)?) & ((1 << (7 * width)) - 1), width))
}

pub(super) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub(super) fn float(bytes: &[u8]) -> f64 {
    if bytes.len() == 4 { f32::from_bits(number(bytes) as u32).into() } else { f64::from_bits(number(bytes)) }
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub id: u64,
    /// A writer that cannot seek back leaves it open.
    pub size: Option<u64>,
    pub bytes: usize,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (_, id_bytes) = varying(bytes).filter(|&(_, width)| width <= 4)?;
        let (size, size_bytes) = varying(&bytes[id_bytes..])?;
        let size = Some(size).filter(|&size| size != (1 << (7 * size_bytes)) - 1);
        Some(Self { id: number(&bytes[..id_bytes]), size, bytes: id_bytes + size_bytes })
    }

    /// Moves past the element that starts where `input` stands, and gives its body.
    pub fn read(self, input: &mut Input) -> Outcome<Vec<u8>> {
        let size = self.size.filter(|&size| size <= MAX_BYTES);
        let whole =
            self.bytes + size.ok_or(Failure::new("a Matroska element is past the limit of 32 MiB"))? as usize;
        let body = input.peek(whole)?[self.bytes..].to_vec();
        input.skip((self.bytes + body.len()) as u64)?;
        Ok(body)
    }
}

/// The bodies of the children that have this id.
pub(super) fn all(mut body: &[u8], id: u64) -> impl Iterator<Item = &[u8]> {
    let children = std::iter::from_fn(move || {
        let header = Header::parse(body)?;
        let (child, rest) = body[header.bytes..].split_at_checked(usize::try_from(header.size?).ok()?)?;
        body = rest;
        Some((header.id, child))
    });
    children.filter_map(move |(its_id, child)| (its_id == id).then_some(child))
}

pub(super) fn find<'a>(body: &'a [u8], path: &[u64]) -> Option<&'a [u8]> {
    path.iter().try_fold(body, |body, &id| all(body, id).next())
}

/// The packets in a block, after its track, time and flags.
pub(super) fn unlace(flags: u8, bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let lacing = flags >> 1 & 3;
    let (&others, mut rest) = if lacing == 0 { (&0, bytes) } else { bytes.split_first()? };
    let mut sizes = Vec::<u64>::new();
    for _ in 0..others {
        let (size, width) = match (lacing, sizes.last()) {
            (1, _) => rest
                .iter()
                .position(|&byte| byte < 255)
                .map(|at| (255 * at as u64 + u64::from(rest[at]), at + 1))?,
            (2, _) => (rest.len() as u64 / (u64::from(others) + 1), 0),
            (_, None) => varying(rest)?,
            (_, Some(&last)) => {
                let (change, width) = varying(rest)?;
                (last.checked_add(change)?.checked_sub((1 << (7 * width - 1)) - 1)?, width)
            }
        };
        sizes.push(size);
        rest = &rest[width..];
    }
    let mut packets =
        Vec::from_iter(sizes.iter().map_while(|&size| rest.split_off(..usize::try_from(size).ok()?)));
    packets.push(rest);
    (packets.len() > sizes.len()).then_some(packets)
}
