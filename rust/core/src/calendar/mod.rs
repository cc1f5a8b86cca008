//! Weekends, named holidays and events, by local day.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Calendar {}
