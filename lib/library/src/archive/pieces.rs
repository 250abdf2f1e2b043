//! Reading a stored file back from its pieces. Each piece is checked against its digest.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use agents::source::Open;
use base::error::Result;
use base::id::Digest;

use crate::archive::files::read_checked;

/// The paths and digests of a file's pieces, in order.
#[derive(Debug)]
pub struct Pieces(pub Vec<(PathBuf, Digest)>);

impl Open for Pieces {
    fn open(&self) -> Result<Box<dyn Read>> {
        Ok(Box::new(Reader { rest: self.0.clone().into_iter(), current: Cursor::default() }))
    }
}

struct Reader {
    rest: std::vec::IntoIter<(PathBuf, Digest)>,
    current: Cursor<Vec<u8>>,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let Some((path, digest)) = self.rest.next() else { return Ok(0) };
            self.current = Cursor::new(read_checked(&path, &digest).map_err(io::Error::other)?);
        }
    }
}
