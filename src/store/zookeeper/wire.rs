//! ZooKeeper's encoding: big-endian integers, and bytes that follow their length.

use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Request(pub Vec<u8>);

impl Request {
    pub fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend(bytes);
        self
    }

    pub fn int(self, value: i32) -> Self {
        self.raw(&value.to_be_bytes())
    }

    pub fn flag(self, value: bool) -> Self {
        self.raw(&[value.into()])
    }

    pub fn bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        self.int(bytes.as_ref().len() as i32).raw(bytes.as_ref())
    }
}

pub struct Reply(pub std::vec::IntoIter<u8>);

impl Reply {
    pub fn raw(&mut self, length: usize) -> Result<Vec<u8>> {
        if self.0.len() < length { Err(not_zookeeper()) } else { Ok(self.0.by_ref().take(length).collect()) }
    }

    pub fn int(&mut self) -> Result<i32> {
        self.raw(4)?.try_into().map(i32::from_be_bytes).map_err(|_| not_zookeeper())
    }

    pub fn long(&mut self) -> Result<i64> {
        self.raw(8)?.try_into().map(i64::from_be_bytes).map_err(|_| not_zookeeper())
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.raw(1)? != [0])
    }

    /// A length of -1 stands for no data.
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let length = self.int()?;
        self.raw(length.max(0) as usize)
    }
}

pub fn not_zookeeper() -> Error {
    Error::unavailable("the reply is not in ZooKeeper's protocol").with_fix("check the port")
}
