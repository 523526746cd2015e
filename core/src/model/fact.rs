//! [`Fact`]: a value that is pending, has been read, or could not be read.

use jiff::Timestamp;

/// The result of a read: not yet available, ready, or failed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fact<T> {
    #[default]
    Pending,
    Ready(T),
    Failed {
        error: String,
        /// The last value that was read, and when.
        last_good: Option<(T, Timestamp)>,
    },
}

impl<T> Fact<T> {
    pub fn ready(&self) -> Option<&T> {
        match self {
            Self::Ready(value) => Some(value),
            _ => None,
        }
    }

    /// The last value that was read, however old. Show it together with [`Self::stale_since`].
    pub fn last_known(&self) -> Option<&T> {
        match self {
            Self::Failed { last_good, .. } => last_good.as_ref().map(|(value, _)| value),
            _ => self.ready(),
        }
    }

    pub fn stale_since(&self) -> Option<Timestamp> {
        match self {
            Self::Failed { last_good, .. } => last_good.as_ref().map(|(_, at)| *at),
            _ => None,
        }
    }

    pub fn error(&self) -> Option<&str> {
        match self {
            Self::Failed { error, .. } => Some(error),
            _ => None,
        }
    }

    pub(crate) fn map<U>(&self, convert: impl Fn(&T) -> U) -> Fact<U> {
        match self {
            Self::Pending => Fact::Pending,
            Self::Ready(value) => Fact::Ready(convert(value)),
            Self::Failed { error, last_good } => Fact::Failed {
                error: error.clone(),
                last_good: last_good.as_ref().map(|(value, at)| (convert(value), *at)),
            },
        }
    }

    pub(crate) fn fail(&mut self, error: String, last_read_at: Timestamp) {
        let last_good = match std::mem::take(self) {
            Self::Pending => None,
            Self::Ready(value) => Some((value, last_read_at)),
            Self::Failed { last_good, .. } => last_good,
        };
        *self = Self::Failed { error, last_good };
    }
}
