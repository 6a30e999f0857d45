//! The ring between a decoder thread and the mixer.
//!
//! It holds 2 s, plus a reserve for the crossfade, plus the frames behind the mixer that it may have
//! to mix again. The decoder fills it and sleeps; the mixer unparks it once half of the 2 s is consumed.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};

use rtrb::{Consumer, Producer, RingBuffer};

use crate::audio::Frame;

const SECONDS: usize = 2;
/// A longer crossfade moves the writer on to a buffer at least twice as large, which the reader
/// drains after the old one. This many reach from 2 s to past the longest crossfade at the highest speed.
const MAX_BUFFERS: usize = 8;
/// This value of `wake_at` means that the writer does not sleep.
const AWAKE: u64 = u64::MAX;

struct Shared {
    ended: AtomicBool,
    /// In a dry run, the frames that it is said to hold.
    pretended: AtomicU64,
    consumed: AtomicU64,
    /// The value of `consumed` at which the writer wants to be woken.
    wake_at: AtomicU64,
    writer: Thread,
}

pub struct Writer {
    buffer: Producer<Frame>,
    /// A larger buffer reaches the reader through this queue.
    handover: Producer<Consumer<Frame>>,
    shared: Arc<Shared>,
    rate: usize,
    past: usize,
    /// The frames that it holds on top of the 2 s, for the past and the crossfade.
    reserve: usize,
    written: u64,
}

pub(super) struct Reader {
    buffers: Vec<Consumer<Frame>>,
    handover: Consumer<Consumer<Frame>>,
    shared: Arc<Shared>,
    past: u64,
    /// The number of the oldest frame that it holds.
    first: u64,
}

/// `writer` is the thread that the reader wakes. The last `past` frames that were consumed can still be read.
pub(super) fn ring(rate: u32, past: usize, reserve: usize, writer: Thread) -> (Writer, Reader) {
    let rate = rate as usize;
    let reserve = past + reserve;
    let (producer, consumer) = RingBuffer::new(SECONDS * rate + reserve);
    let (handover_sender, handover_receiver) = RingBuffer::new(MAX_BUFFERS);
    let shared = Arc::new(Shared {
        ended: AtomicBool::new(false),
        consumed: AtomicU64::new(0),
        wake_at: AtomicU64::new(AWAKE),
        pretended: AtomicU64::new(0),
        writer,
    });
    let mut buffers = Vec::with_capacity(MAX_BUFFERS);
    buffers.push(consumer);
    let writer = Writer {
        buffer: producer,
        handover: handover_sender,
        shared: shared.clone(),
        rate,
        past,
        reserve,
        written: 0,
    };
    let reader = Reader { buffers, handover: handover_receiver, shared, past: past as u64, first: 0 };
    (writer, reader)
}

impl Writer {
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Takes the place of all writing, for a mixer that will only pass over the frames.
    pub fn pretend(&mut self, frames: u64) {
        self.written = frames;
        self.shared.pretended.store(frames, SeqCst);
    }

    /// Sets how many frames stay buffered on top of the 2 s.
    pub fn set_reserve(&mut self, reserve: usize) {
        self.reserve = self.past + reserve;
        let needed = self.max_buffered();
        let capacity = self.buffer.buffer().capacity();
        if needed > capacity {
            let (buffer, consumer) = RingBuffer::new(needed.max(2 * capacity));
            if self.handover.push(consumer).is_ok() {
                self.buffer = buffer;
            }
        }
    }

    fn max_buffered(&self) -> usize {
        SECONDS * self.rate + self.reserve
    }

    /// Writes what fits, and returns the rest.
    pub fn write<'a>(&mut self, frames: &'a [Frame]) -> &'a [Frame] {
        let buffered = (self.written - self.shared.consumed.load(SeqCst)) as usize;
        let room = self.max_buffered().saturating_sub(buffered);
        let (written, _) = self.buffer.push_partial_slice(&frames[..room.min(frames.len())]);
        self.written += written.len() as u64;
        &frames[written.len()..]
    }

    /// Sleeps until the ring is down to its watermark, or until an unpark finds `interrupted` true.
    pub fn sleep(&self, interrupted: impl Fn() -> bool) {
        let watermark = SECONDS * self.rate / 2 + self.reserve;
        let wake_at = self.written.saturating_sub(watermark as u64);
        self.shared.wake_at.store(wake_at, SeqCst);
        while self.shared.consumed.load(SeqCst) < wake_at && !interrupted() {
            thread::park();
        }
    }
}

/// The end mark is set however the writer goes, also in a panic.
impl Drop for Writer {
    fn drop(&mut self) {
        self.shared.ended.store(true, SeqCst);
    }
}

impl Reader {
    /// How many frames have been written in all, and whether nothing will follow them.
    pub fn look(&mut self) -> (u64, bool) {
        // The mark is read first: frames written before it are then sure to be counted.
        let ended = self.shared.ended.load(SeqCst);
        while self.buffers.len() < MAX_BUFFERS
            && let Ok(buffer) = self.handover.pop()
        {
            self.buffers.push(buffer);
        }
        let buffered: usize = self.buffers.iter().map(Consumer::slots).sum();
        let written = self.first + buffered as u64;
        (written.max(self.shared.pretended.load(SeqCst)), ended)
    }

    pub fn is_pretence(&self) -> bool {
        self.shared.pretended.load(SeqCst) > 0
    }

    /// Shows `sink` the frames with these numbers, in pieces. A `look` must have counted them.
    pub fn peek(&mut self, frames: Range<u64>, sink: &mut dyn FnMut(&[Frame])) {
        let mut skip = frames.start.saturating_sub(self.first) as usize;
        self.each_chunk(frames.end, |chunk| {
            let (front, back) = chunk.as_slices();
            for piece in [front, back] {
                sink(piece.get(skip..).unwrap_or_default());
                skip = skip.saturating_sub(piece.len());
            }
        });
    }

    /// Frees the frames that lie more than `past` before this one, and wakes the writer if it is due.
    pub fn consume_up_to(&mut self, frame: u64) {
        let first = frame.saturating_sub(self.past);
        if first <= self.first {
            return;
        }
        self.each_chunk(first, |chunk| chunk.commit_all());
        self.first = first;
        self.shared.consumed.store(first, SeqCst);
        let wake_if_due = |wake_at| if first >= wake_at { Some(AWAKE) } else { None };
        if self.shared.wake_at.fetch_update(SeqCst, SeqCst, wake_if_due).is_ok() {
            self.shared.writer.unpark();
        }
    }

    /// Visits the frames before `end`, as one chunk of each buffer.
    fn each_chunk(&mut self, end: u64, mut visit: impl FnMut(rtrb::chunks::ReadChunk<Frame>)) {
        let mut left = end.saturating_sub(self.first) as usize;
        for buffer in &mut self.buffers {
            if let Ok(chunk) = buffer.read_chunk(left.min(buffer.slots())) {
                left -= chunk.len();
                visit(chunk);
            }
        }
    }
}
