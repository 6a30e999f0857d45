//! EBML, the nested elements that Matroska is written in.

use crate::base::{Failure, Outcome};
use crate::source::Input;

/// The largest element that is read whole.
const MAX_BYTES: u64 = 32 << 20;

/// A number whose first byte tells its width: the value without that mark, and the width.
pub(super) fn varying(bytes: &[u8]) -> Option<(u64, usize)> {
    let width = bytes.first()?.leading_zeros() as usize + 1;
    if width > 8 {
        return None;
    }
    Some((number(bytes.get(..width)?) & largest(width), width))
}

/// The largest value that a number of this width holds.
fn largest(width: usize) -> u64 {
    (1 << (7 * width)) - 1
}

pub(super) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

pub(super) fn float(bytes: &[u8]) -> f64 {
    if bytes.len() == 4 { f32::from_bits(number(bytes) as u32).into() } else { f64::from_bits(number(bytes)) }
}

#[derive(Clone, Copy)]
pub(super) struct ElementHeader {
    pub id: u64,
    /// A writer that cannot seek back leaves it open.
    pub size: Option<u64>,
    pub bytes: usize,
}

impl ElementHeader {
    /// An id takes up to four bytes, and a size up to eight.
    pub const MAX_BYTES: usize = 12;

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (_, id_bytes) = varying(bytes)?;
        if id_bytes > 4 {
            return None;
        }
        let (size, size_bytes) = varying(&bytes[id_bytes..])?;
        let size = if size == largest(size_bytes) { None } else { Some(size) };
        Some(Self { id: number(&bytes[..id_bytes]), size, bytes: id_bytes + size_bytes })
    }

    /// The size of the header and its body. A body whose size is open counts as empty.
    pub fn whole_size(self) -> u64 {
        self.bytes as u64 + self.size.unwrap_or(0)
    }

    /// Moves past the element that starts where `input` stands, and gives its body.
    pub fn read(self, input: &mut Input) -> Outcome<Vec<u8>> {
        if self.size.is_none_or(|size| size > MAX_BYTES) {
            return Err(Failure::new("a Matroska element is past the limit of 32 MiB"));
        }
        let whole = self.whole_size() as usize;
        let body = input.peek(whole)?[self.bytes..].to_vec();
        input.skip((self.bytes + body.len()) as u64)?;
        Ok(body)
    }
}

/// The bodies of the children that have this id.
pub(super) fn all(mut body: &[u8], id: u64) -> impl Iterator<Item = &[u8]> {
    let children = std::iter::from_fn(move || {
        let header = ElementHeader::parse(body)?;
        let (child, rest) = body[header.bytes..].split_at_checked(usize::try_from(header.size?).ok()?)?;
        body = rest;
        Some((header.id, child))
    });
    children.filter(move |&(its_id, _)| its_id == id).map(|(_, child)| child)
}

pub(super) fn find<'a>(body: &'a [u8], path: &[u64]) -> Option<&'a [u8]> {
    path.iter().try_fold(body, |body, &id| all(body, id).next())
}

pub(super) fn find_number(body: &[u8], path: &[u64]) -> Option<u64> {
    find(body, path).map(number)
}

/// The text is empty if the element is missing.
pub(super) fn find_text(body: &[u8], path: &[u64]) -> String {
    String::from_utf8_lossy(find(body, path).unwrap_or_default()).into_owned()
}

/// How a block states the sizes of its packets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lacing {
    /// It holds one packet.
    None,
    /// Each size is a sum of bytes, which ends with one below 255.
    Xiph,
    /// All are the same.
    Fixed,
    /// Each size after the first is a difference from the one before it.
    Ebml,
}

impl Lacing {
    pub fn of_flags(flags: u8) -> Self {
        match (flags >> 1) & 3 {
            0 => Self::None,
            1 => Self::Xiph,
            2 => Self::Fixed,
            _ => Self::Ebml,
        }
    }
}

/// The packets in a block, after its track, time and flags.
pub(super) fn unlace(lacing: Lacing, bytes: &[u8]) -> Option<Vec<&[u8]>> {
    if lacing == Lacing::None {
        return Some(vec![bytes]);
    }
    // The last packet states no size, and takes what is left.
    let (&sized_count, mut rest) = bytes.split_first()?;
    let mut sizes = Vec::<u64>::new();
    for _ in 0..sized_count {
        let (size, width) = match (lacing, sizes.last()) {
            (Lacing::Xiph, _) => {
                let last = rest.iter().position(|&byte| byte < 255)?;
                (255 * last as u64 + u64::from(rest[last]), last + 1)
            }
            (Lacing::Fixed, _) => (rest.len() as u64 / (u64::from(sized_count) + 1), 0),
            (_, None) => varying(rest)?,
            (_, Some(&previous)) => {
                let (change, width) = varying(rest)?;
                (previous.checked_add(change)?.checked_sub(largest(width) / 2)?, width)
            }
        };
        sizes.push(size);
        rest = &rest[width..];
    }
    let mut packets = Vec::new();
    for size in sizes {
        packets.push(rest.split_off(..usize::try_from(size).ok()?)?);
    }
    packets.push(rest);
    Some(packets)
}
