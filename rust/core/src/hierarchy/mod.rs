//! Sums of series, and the reconciliation of their forecasts.
