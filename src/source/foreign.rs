//! The formats that only ffmpeg reads, by their first bytes.

#[derive(Clone, Copy)]
pub struct Foreign {
    pub name: &'static str,
    pub is_for_video: bool,
}

impl Foreign {
    pub fn of(head: &[u8]) -> Option<Self> {
        const AUDIO: [(usize, &[u8], &str); 22] = [
            (0, b"\x30\x26\xb2\x75", "WMA"),
            (0, b"MAC ", "Monkey's Audio (APE)"),
            (0, b"wvpk", "WavPack"),
            (0, b"\x0b\x77", "AC-3"),
            (0, b"\x7f\xfe\x80\x01", "DTS"),
            (4, b"\xf8\x72\x6f", "TrueHD"),
            (0, b"TTA1", "True Audio (TTA)"),
            (0, b"tBaK", "TAK"),
            (0, b"MPCK", "Musepack"),
            (0, b"MP+\x07", "Musepack"),
            (0, b"MP+\x17", "Musepack"),
            (0, b"DSD \x1c", "DSD"),
            (0, b"FRM8", "DSD"),
            (0, b"caff\0", "CAF"),
            (0, b".snd\0", "Sun AU"),
            (0, b"#!AMR", "AMR"),
            (0, b"riff\x2e\x91", "Wave64"),
            (0, b"ajkg", "Shorten"),
            (0, b"Creative Voi", "Creative VOC"),
            (0, b".ra\xfd", "RealAudio"),
            (0, b"IMPM", "A tracker module"),
            (0, b"Extended Mod", "A tracker module"),
        ];
        const VIDEO: [(usize, &[u8], &str); 4] = [
            (8, b"AVI ", "AVI"),
            (0, b"FLV\x01", "FLV"),
            (0, b".RMF", "RealMedia"),
            (0, b"\0\0\x01\xba", "MPEG-PS"),
        ];
        let find = |marks: &[(usize, &[u8], &'static str)], is_for_video| {
            let found =
                marks.iter().find(|(at, mark, _)| head.get(*at..).is_some_and(|rest| rest.starts_with(mark)));
            found.map(|&(.., name)| Self { name, is_for_video })
        };
        find(&AUDIO, false).or(find(&VIDEO, true))
    }
}
