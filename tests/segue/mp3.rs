//! MP3 with rare kinds of block, and steps in long files that have no index.

use crate::formats::ffmpeg;
use crate::support::*;

/// The bits of the 40 quadruples of a granule, each of four values of 1 or -1.
const GRANULE_BITS: usize = 320;

/// One stereo packet of 128 kbit/s, given the count of granules since the mixed blocks began.
fn packet(is_mpeg_1: bool, mixed_granules: i32, random: &mut fastrand::Rng) -> Vec<u8> {
    let size = 417;
    let (header, lead_bits, records) =
        if is_mpeg_1 { (0xfffb_9000_u32, 20, 4) } else { (0xfff3_c000, 10, 2) };
    let (scale_factors, flags) = if is_mpeg_1 { ("0000", "001") } else { ("000000000", "01") };
    let mut bits = format!("{header:032b}{}", "0".repeat(lead_bits));
    for record in 0..records {
        // Long blocks may lead to short ones only through a start block.
        let window = match mixed_granules + record as i32 / 2 {
            ..0 => "0000",
            0 => "1011",
            _ => "1101",
        };
        bits += &format!("{GRANULE_BITS:012b}{:09b}{:08b}{scale_factors}{window:0<23}{flags}", 0, 180);
    }
    for _ in 0..records * GRANULE_BITS / 8 {
        bits += &format!("0000{:04b}", random.u8(..16));
    }
    let bits = format!("{bits:0<width$}", width = 8 * size);
    (0..size).map(|byte| u8::from_str_radix(&bits[8 * byte..][..8], 2).unwrap()).collect()
}

#[test]
fn mixed_blocks_of_mp3_are_right_also_when_they_come_late() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(1);
    for (is_mpeg_1, first_mixed) in [(true, 0), (true, 70), (false, 70)] {
        let granules = if is_mpeg_1 { 2 } else { 1 };
        let packets =
            (0..90).flat_map(|index| packet(is_mpeg_1, (index - first_mixed) * granules, &mut random));
        sandbox.write("a.mp3", packets.collect::<Vec<_>>());
        let want = ffmpeg(&sandbox, "a.mp3");
        assert!(peak(&want) > 0.01);
        assert_within(&sandbox.render("a.mp3"), &want, 1e-4);
        assert_within(&sandbox.render("a.mp3 --start 45001f"), &want[45_001..], 1e-4);
    }
}

/// The bytes that the shell's children have read once the line has run.
fn bytes_read(sandbox: &Sandbox, line: &str) -> usize {
    sandbox.sh(&format!("{line}; awk '/rchar/ {{print $2}}' /proc/$$/io; true")).trim().parse().unwrap()
}

#[test]
fn a_step_in_a_long_mp3_or_adts_file_is_exact_and_reads_little() {
    let sandbox = Sandbox::new();
    sandbox.wav("a.wav", &noise(100_021, 1));
    sandbox.sh("lame --quiet -V0 -t a.wav bare.mp3; lame --quiet -V0 a.wav headed.mp3
        ffmpeg -v error -i a.wav -b:a 256k -aac_pns 0 bare.aac");
    // With a header in each, the pieces are links of their own.
    for piece in ["bare.mp3", "headed.mp3", "bare.aac"] {
        let bytes = sandbox.read(piece);
        let book = bytes.repeat((12 << 20) / bytes.len());
        sandbox.write("book", &book);
        let end = sandbox.json("segue info --json book")[0]["duration"].as_f64().unwrap() as usize;
        let cut = |second: usize| format!("--start {second}s --end {}s", second + 1);
        let (far, back) = (cut(end - 5), cut(end - 16));
        // A pipe can only be counted through from its start.
        let want = [&far, &back].map(|cut| sandbox.render(&format!("- {cut} <book"))).concat();
        sandbox.write("far.segue", format!("add book {far}\n"));
        sandbox.write("both.segue", format!("add book {far}\nadd book {back}\n"));
        let before = bytes_read(&sandbox, "segue run far.segue --rate 44100 -o out.wav");
        let after = bytes_read(&sandbox, "segue run both.segue --rate 44100 -o out.wav");
        assert_same(&sandbox.output(), &want);
        assert!(after < before + (4 << 20), "{piece}: {before} bytes, and {after} with a step back");
    }
}
