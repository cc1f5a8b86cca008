//! One panel from the series of several.

use super::{Entry, Panel};
use crate::{Error, Result};
use std::sync::Arc;

impl Panel {
    /// A copy of the series of `parts`, in turn, with nothing that they merely share.
    pub fn join(parts: &[&Self]) -> Result<Self> {
        let first = parts.first().filter(|first| parts.iter().all(|part| part.schema == first.schema));
        let first = first.ok_or_else(|| Error::Option("only panels with one schema can be joined".into()))?;
        let (mut joined, mut names, mut values) = (first.select(&[]), Vec::new(), Vec::new());
        for part in parts {
            for (index, entry) in part.entries.iter().enumerate() {
                if index == 0 || part.entries[index - 1].id != entry.id {
                    names.push(part.names[entry.id].clone());
                }
                joined.entries.push(Entry { id: names.len() - 1, ..entry.clone() });
                for extent in part.extents(index) {
                    joined.extents.push(values.len()..values.len() + extent.len());
                    values.extend_from_slice(&part.values[extent.clone()]);
                }
            }
        }
        let holidays = parts.iter().flat_map(|part| &part.holidays).copied().collect();
        Ok(Self { names: Arc::new(names), values: Arc::new(values), ..joined }.with_holidays(holidays))
    }
}
