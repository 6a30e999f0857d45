//! Reads the sinks out of a server's answer, and passes over all else that it says of them.
//!
//! pulseaudio 0.3.2 refuses a whole answer for one value that it does not know, such as the TrueHD or
//! DTS-HD that PipeWire lists for HDMI.

use std::ffi::CStr;

pub(super) struct SinkInfo {
    pub index: u32,
    pub name: String,
    pub description: String,
    pub rate: u32,
}

/// Each value of an answer starts with a letter that gives its type.
enum Value<'a> {
    Number(u32),
    Text(&'a CStr),
    SampleSpec { rate: u32 },
    Other,
}

pub(super) fn read(mut answer: &[u8]) -> Vec<SinkInfo> {
    let values = Vec::from_iter(std::iter::from_fn(|| take_value(&mut answer)));
    values.windows(4).filter_map(sink_starting_with).collect()
}

/// A sink has one sample specification, which follows its index, its name and its description.
fn sink_starting_with(values: &[Value]) -> Option<SinkInfo> {
    let [Value::Number(index), Value::Text(name), description, Value::SampleSpec { rate }] = values else {
        return None;
    };
    let description = if let Value::Text(text) = description { text } else { name };
    Some(SinkInfo {
        index: *index,
        name: name.to_string_lossy().into(),
        description: description.to_string_lossy().into(),
        rate: *rate,
    })
}

fn take_value<'a>(answer: &mut &'a [u8]) -> Option<Value<'a>> {
    let (tag, rest) = answer.split_first()?;
    let number_at = |offset: usize| Some(u32::from_be_bytes(*rest.get(offset..)?.first_chunk()?));
    let (value, length) = match tag {
        b'L' => (Value::Number(number_at(0)?), 4),
        b'a' => (Value::SampleSpec { rate: number_at(2)? }, 6),
        b't' => {
            let text = CStr::from_bytes_until_nul(rest).ok()?;
            (Value::Text(text), text.count_bytes() + 1)
        }
        // The members of a list of properties, or of a format, follow with tags of their own.
        b'N' | b'0' | b'1' | b'P' | b'f' => (Value::Other, 0),
        b'B' => (Value::Other, 1),
        b'V' => (Value::Other, 4),
        b'R' | b'r' | b'T' | b'U' => (Value::Other, 8),
        b'x' => (Value::Other, (number_at(0)? as usize).checked_add(4)?),
        b'm' => (Value::Other, 1 + usize::from(*rest.first()?)),
        b'v' => (Value::Other, 1 + 4 * usize::from(*rest.first()?)),
        _ => return None,
    };
    *answer = rest.get(length..)?;
    Some(value)
}
