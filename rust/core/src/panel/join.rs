//! One panel from the series of several.

use super::{Entry, Panel};
use crate::calendar::Calendars;
use crate::{Error, Result};
use std::sync::Arc;

impl Panel {
    /// A copy of the series of `parts`, in turn, with nothing that they merely share.
    pub fn join(parts: &[&Self]) -> Result<Self> {
        let Some(first) = parts.first().filter(|first| parts.iter().all(|part| part.schema == first.schema))
        else {
            return Err(Error::Option("only panels with one schema can be joined".into()));
        };
        let (mut names, mut attributes, mut calendars) = (Vec::new(), Vec::new(), Vec::new());
        let (mut entries, mut extents) = (Vec::new(), Vec::new());
        let mut values = super::limits::room_for(parts.iter().map(|part| part.value_count()).sum())?;
        for part in parts {
            for (index, entry) in part.entries.iter().enumerate() {
                if index == 0 || part.entries[index - 1].id != entry.id {
                    names.push(part.names[entry.id].clone());
                    attributes.extend_from_slice(part.attributes(index));
                    calendars.push(part.calendar(index));
                }
                entries.push(Entry { id: names.len() - 1, ..entry.clone() });
                for extent in part.extents(index) {
                    extents.push(values.len()..values.len() + extent.len());
                    values.extend_from_slice(&part.values[extent.clone()]);
                }
            }
        }
        Ok(Self {
            moments: Default::default(),
            derived: Default::default(),
            schema: first.schema.clone(),
            names: Arc::new(names),
            attributes: Arc::new(attributes),
            calendars: Arc::new(Calendars::of_each(&calendars)),
            entries,
            extents,
            values: Arc::new(values),
        })
    }

    /// How many values this panel can see, of all that it may share.
    pub fn value_count(&self) -> usize {
        self.extents.iter().map(ExactSizeIterator::len).sum()
    }
}
