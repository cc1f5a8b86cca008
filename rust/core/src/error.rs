//! The one error type. Each variant has its own Python exception.

pub type Result<T> = std::result::Result<T, Error>;

/// Messages speak in the user's terms: they name the cause and say what to do.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The data cannot be used as it is.
    #[error("{0}")]
    Data(String),
    /// An option has a value that makes no sense.
    #[error("{0}")]
    Option(String),
    /// The input is past a stated limit.
    #[error("{0}")]
    Limit(String),
    /// A saved model is truncated, foreign or too new.
    #[error("{0}")]
    Format(String),
    #[error("interrupted")]
    Interrupted,
}

/// The error for a payload that makes no sense.
pub fn damaged(cause: &str) -> Error {
    Error::Format(format!("the saved model is damaged ({cause}): fit it and save it again"))
}
