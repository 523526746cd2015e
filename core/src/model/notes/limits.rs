//! The size limits of notes. Text past a limit is refused, never truncated.

use std::collections::HashSet;

use crate::Error;

pub(super) const NOTE_CHARS: usize = 100_000;
pub(super) const ALIAS_CHARS: usize = 200;
pub(super) const TAG_CHARS: usize = 100;
pub(super) const ITEM_CHARS: usize = 2_000;
pub(super) const TAGS: usize = 200;
pub(super) const ITEMS: usize = 1_000;

pub(crate) fn checked_alias(alias: &str) -> Result<Option<String>, Error> {
    let alias = alias.trim();
    within("an alias", Some(alias.chars().count()), ALIAS_CHARS, "characters")?;
    Ok((!alias.is_empty()).then(|| alias.to_owned()))
}

pub(super) fn required(what: &str, text: &str) -> Result<String, Error> {
    match text.trim() {
        "" => Err(Error::Refused(format!("a {what} cannot be empty"))),
        text => Ok(text.to_owned()),
    }
}

/// The length in characters of the longest text that is not among the `earlier` ones.
pub(super) fn longest_new<'a>(
    texts: impl IntoIterator<Item = &'a String>,
    earlier: impl IntoIterator<Item = &'a String>,
) -> Option<usize> {
    let earlier: HashSet<_> = earlier.into_iter().collect();
    texts.into_iter().filter(|text| !earlier.contains(text)).map(|text| text.chars().count()).max()
}

/// Fails with a message about `what` if `size` is past the limit.
pub(crate) fn within(
    what: &str,
    size: Option<usize>,
    limit: usize,
    unit: &str,
) -> Result<(), Error> {
    match size.filter(|size| *size > limit) {
        Some(size) => {
            Err(Error::Refused(format!("{what} is limited to {limit} {unit}; this has {size}")))
        }
        None => Ok(()),
    }
}
