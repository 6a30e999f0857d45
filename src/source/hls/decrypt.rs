//! AES-128 in CBC mode with PKCS #7 padding, undone as the bytes arrive.

use std::io::{self, Read};

use aes::Aes128;
use aes::cipher::{BlockModeDecrypt, KeyIvInit};

use crate::source::Input;

pub const BLOCK_BYTES: usize = 16;
const BATCH_BYTES: usize = 256 * BLOCK_BYTES;

pub struct Decrypted {
    encrypted: Input,
    cipher: cbc::Decryptor<Aes128>,
    plain: io::Cursor<Vec<u8>>,
}

impl Decrypted {
    pub fn new(encrypted: Input, key: [u8; BLOCK_BYTES], iv: u128) -> Self {
        let cipher = cbc::Decryptor::<Aes128>::new(&key.into(), &iv.to_be_bytes().into());
        Self { encrypted, cipher, plain: io::Cursor::default() }
    }

    fn decrypt_batch(&mut self) -> io::Result<Vec<u8>> {
        let mut batch = Vec::with_capacity(BATCH_BYTES);
        (&mut self.encrypted).take(BATCH_BYTES as u64).read_to_end(&mut batch)?;
        batch.truncate(batch.len() - batch.len() % BLOCK_BYTES);
        for block in batch.as_chunks_mut::<BLOCK_BYTES>().0 {
            self.cipher.decrypt_block(block.into());
        }
        if self.encrypted.peek(1)?.is_empty() {
            // A wrong key leaves no valid padding. That is reported as a segment that holds no sound.
            let padding = batch.last().map_or(0, |&count| usize::from(count));
            if padding <= BLOCK_BYTES {
                batch.truncate(batch.len() - padding);
            }
        }
        Ok(batch)
    }
}

impl Read for Decrypted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.plain.position() == self.plain.get_ref().len() as u64 {
            self.plain = io::Cursor::new(self.decrypt_batch()?);
        }
        self.plain.read(buffer)
    }
}
