//! The ids of the elements that segue reads, by their names in the specification.

pub const SEGMENT: u64 = 0x1853_8067;
pub const CRC_32: u64 = 0xbf;
pub const VOID: u64 = 0xec;

pub const SEEK_HEAD: u64 = 0x114d_9b74;
pub const SEEK: u64 = 0x4dbb;
pub const SEEK_ID: u64 = 0x53ab;
pub const SEEK_POSITION: u64 = 0x53ac;

pub const INFO: u64 = 0x1549_a966;
pub const TIMESTAMP_SCALE: u64 = 0x2a_d7b1;
pub const DURATION: u64 = 0x4489;
pub const TITLE: u64 = 0x7ba9;

pub const TRACKS: u64 = 0x1654_ae6b;
pub const TRACK_ENTRY: u64 = 0xae;
pub const TRACK_NUMBER: u64 = 0xd7;
pub const TRACK_TYPE: u64 = 0x83;
pub const FLAG_DEFAULT: u64 = 0x88;
pub const DEFAULT_DURATION: u64 = 0x23_e383;
pub const CODEC_ID: u64 = 0x86;
pub const CODEC_PRIVATE: u64 = 0x63a2;
pub const CODEC_DELAY: u64 = 0x56aa;
pub const AUDIO: u64 = 0xe1;
pub const SAMPLING_FREQUENCY: u64 = 0xb5;
pub const CHANNELS: u64 = 0x9f;
pub const BIT_DEPTH: u64 = 0x6264;
pub const CONTENT_ENCODINGS: u64 = 0x6d80;
pub const CONTENT_ENCODING: u64 = 0x6240;
pub const CONTENT_COMPRESSION: u64 = 0x5034;
pub const CONTENT_COMP_SETTINGS: u64 = 0x4255;
pub const CONTENT_ENCRYPTION: u64 = 0x5035;

pub const CLUSTER: u64 = 0x1f43_b675;
pub const TIMESTAMP: u64 = 0xe7;
pub const SILENT_TRACKS: u64 = 0x5854;
pub const POSITION: u64 = 0xa7;
pub const PREV_SIZE: u64 = 0xab;
pub const SIMPLE_BLOCK: u64 = 0xa3;
pub const ENCRYPTED_BLOCK: u64 = 0xaf;
pub const BLOCK_GROUP: u64 = 0xa0;
pub const BLOCK: u64 = 0xa1;
pub const DISCARD_PADDING: u64 = 0x75a2;

pub const CUES: u64 = 0x1c53_bb6b;
pub const CUE_POINT: u64 = 0xbb;
pub const CUE_TIME: u64 = 0xb3;
pub const CUE_TRACK_POSITIONS: u64 = 0xb7;
pub const CUE_CLUSTER_POSITION: u64 = 0xf1;

pub const ATTACHMENTS: u64 = 0x1941_a469;
pub const ATTACHED_FILE: u64 = 0x61a7;
pub const FILE_NAME: u64 = 0x466e;
pub const FILE_MEDIA_TYPE: u64 = 0x4660;
pub const FILE_DATA: u64 = 0x465c;

pub const CHAPTERS: u64 = 0x1043_a770;
pub const EDITION_ENTRY: u64 = 0x45b9;
pub const EDITION_FLAG_DEFAULT: u64 = 0x45db;
pub const CHAPTER_ATOM: u64 = 0xb6;
pub const CHAPTER_TIME_START: u64 = 0x91;
pub const CHAPTER_TIME_END: u64 = 0x92;
pub const CHAPTER_FLAG_HIDDEN: u64 = 0x98;
pub const CHAPTER_FLAG_ENABLED: u64 = 0x4598;
pub const CHAPTER_DISPLAY: u64 = 0x80;
pub const CHAP_STRING: u64 = 0x85;

pub const TAGS: u64 = 0x1254_c367;
pub const TAG: u64 = 0x7373;
pub const TARGETS: u64 = 0x63c0;
pub const TARGET_TYPE_VALUE: u64 = 0x68ca;
pub const TAG_CHAPTER_UID: u64 = 0x63c4;
pub const TAG_ATTACHMENT_UID: u64 = 0x63c6;
pub const SIMPLE_TAG: u64 = 0x67c8;
pub const TAG_NAME: u64 = 0x45a3;
pub const TAG_STRING: u64 = 0x4487;
