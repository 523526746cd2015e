//! Hashes in JSON.

use hex::{FromHex, FromHexError};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Bytes that are written in JSON as a hexadecimal string.
pub(super) struct Hex<T>(pub T);

impl<T: AsRef<[u8]>> Serialize for Hex<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(&self.0))
    }
}

impl<'de, T: FromHex<Error = FromHexError>> Deserialize<'de> for Hex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = T::from_hex(String::deserialize(deserializer)?);
        bytes.map(Self).map_err(|error| de::Error::custom(format!("a hash is damaged: {error}")))
    }
}
